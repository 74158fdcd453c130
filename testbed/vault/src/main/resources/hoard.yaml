openapi: 3.0.3
info:
  title: The vault's hoard
  version: "1"
paths:
  /hoard:
    post:
      summary: Add to the hoard
      parameters:
        - {name: label, in: query, schema: {type: string}}
      responses:
        "200":
          description: It is kept
          content:
            application/json:
              schema: {type: object}
