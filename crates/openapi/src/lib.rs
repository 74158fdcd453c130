//! Reads Swagger and OpenAPI documents, and encodes requests as they describe.
