"""Documents in MongoDB."""

import json
from typing import Any

from bson import json_util
from pymongo import MongoClient

from .database import TIME_LIMIT, Database


class MongoDb(Database):
    def _connect(self) -> None:
        self._require_scheme("mongodb", "mongodb+srv")
        self._client: MongoClient[dict[str, Any]] = MongoClient(
            self._url, timeoutMS=TIME_LIMIT * 1000
        )
        self._database = self._client.get_default_database()

    def _close(self) -> None:
        self._client.close()

    def insert(self, collection: str, document: object) -> None:
        """The document is in Extended JSON, as in `{"_id": {"$oid": "…"}}`."""
        with self._trying(f"insert a document into {collection!r}"):
            documents = self._database[collection]
            key = documents.insert_one(json_util.loads(json.dumps(document))).inserted_id
        self._inserted.append((collection, lambda: documents.delete_one({"_id": {"$eq": key}})))
