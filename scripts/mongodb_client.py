"""The client behind `scripts/databases`, since conda-forge's MongoDB comes without a shell."""

import sys
from typing import Any

from bson import json_util
from pymongo import MongoClient
from pymongo.database import Database
from pymongo.errors import PyMongoError

Document = dict[str, Any]


def dump(database: Database[Document]) -> None:
    for name in sorted(database.list_collection_names()):
        print(f"# {name}")
        collection = database[name]
        for item in [*collection.list_indexes(), *collection.find().sort("_id")]:
            print(json_util.dumps(item, json_options=json_util.CANONICAL_JSON_OPTIONS))


def commands(database: Database[Document]) -> None:
    for line in filter(str.strip, sys.stdin):
        reply = database.command(json_util.loads(line))
        print(json_util.dumps(reply))
        if "writeErrors" in reply:
            sys.exit(1)


if __name__ == "__main__":
    uri, action = sys.argv[1:]
    try:
        with MongoClient[Document](uri) as client:
            {"dump": dump, "commands": commands}[action](client.get_database())
    except PyMongoError as error:
        sys.exit(str(error))
