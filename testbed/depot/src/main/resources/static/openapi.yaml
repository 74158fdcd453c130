openapi: 3.0.3
info:
  title: The depot
  description: A warehouse. A lock answers 200 when it opens, and never says why it stays shut.
  version: "1"
paths:
  /locks/row:
    get:
      summary: Show a permit
      parameters:
        - {name: holder, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/join:
    get:
      summary: Ask after a shipment
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/check:
    get:
      summary: Read a gauge
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/entity:
    get:
      summary: Call an inspector
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/subquery:
    get:
      summary: Find a dock
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/seeded:
    get:
      summary: Show a voucher
      parameters:
        - {name: code, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/document:
    get:
      summary: Ask after a parcel
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /search:
    get:
      summary: Look for a crate
      parameters:
        - {name: label, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /shelves:
    get:
      summary: Weigh the boxes on shelves that are running low
      responses:
        "200": {$ref: "#/components/responses/Weight"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /crates:
    get:
      summary: List the first 100 crates
      responses:
        "200": {$ref: "#/components/responses/Crates"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
    post:
      summary: Add a crate
      requestBody: {$ref: "#/components/requestBodies/Crate"}
      responses:
        "201": {$ref: "#/components/responses/Crate"}
        "400": {$ref: "#/components/responses/Malformed"}
        "409": {$ref: "#/components/responses/Taken"}
        "422": {$ref: "#/components/responses/Shut"}
  /crates/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    get:
      summary: Read a crate
      responses:
        "200": {$ref: "#/components/responses/Crate"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Missing"}
        "422": {$ref: "#/components/responses/Shut"}
    put:
      summary: Replace a crate
      requestBody: {$ref: "#/components/requestBodies/Crate"}
      responses:
        "200": {$ref: "#/components/responses/Crate"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Missing"}
        "409": {$ref: "#/components/responses/Taken"}
        "422": {$ref: "#/components/responses/Shut"}
    delete:
      summary: Remove a crate
      responses:
        "204": {$ref: "#/components/responses/Removed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Missing"}
        "422": {$ref: "#/components/responses/Shut"}
  /notes:
    get:
      summary: List the first 100 notes
      responses:
        "200": {$ref: "#/components/responses/Notes"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
    post:
      summary: Add a note
      requestBody: {$ref: "#/components/requestBodies/Note"}
      responses:
        "201": {$ref: "#/components/responses/Note"}
        "400": {$ref: "#/components/responses/Malformed"}
        "409": {$ref: "#/components/responses/Taken"}
        "422": {$ref: "#/components/responses/Shut"}
  /notes/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      summary: Read a note
      responses:
        "200": {$ref: "#/components/responses/Note"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Missing"}
        "422": {$ref: "#/components/responses/Shut"}
    put:
      summary: Replace a note
      requestBody: {$ref: "#/components/requestBodies/Note"}
      responses:
        "200": {$ref: "#/components/responses/Note"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Missing"}
        "409": {$ref: "#/components/responses/Taken"}
        "422": {$ref: "#/components/responses/Shut"}
    delete:
      summary: Remove a note
      responses:
        "204": {$ref: "#/components/responses/Removed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Missing"}
        "422": {$ref: "#/components/responses/Shut"}
components:
  responses:
    Open:
      description: The lock opened
      content:
        application/json:
          schema: {type: object, required: [open], properties: {open: {type: boolean, enum: [true]}}}
    Shut:
      description: The lock stayed shut, the input was refused, or the operation needs another kind of database
      content:
        application/json:
          schema: {type: object, required: [open], properties: {open: {type: boolean, enum: [false]}}}
    Done:
      description: The same answer, whatever was found
      content:
        application/json:
          schema: {type: object}
    Weight:
      description: The mean weight of a box on the heaviest such shelf
      content:
        application/json:
          schema: {type: object, required: [kilograms], properties: {kilograms: {type: integer}}}
    Crate:
      description: The crate
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Crate"}
    Crates:
      description: The crates
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Crate"}}
    Note:
      description: The note
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Note"}
    Notes:
      description: The notes
      content:
        application/json:
          schema: {type: array, items: {$ref: "#/components/schemas/Note"}}
    Removed:
      description: It is gone
    Missing:
      description: Nothing has this id
      content:
        "*/*": {}
    Taken:
      description: A value that must be unique is in use
    Malformed:
      description: The server could not read the request
      content:
        "*/*": {}
  requestBodies:
    Crate:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [label, grade, price, packedOn, items]
            properties:
              label: {$ref: "#/components/schemas/Name"}
              grade: {$ref: "#/components/schemas/Grade"}
              price: {type: string, pattern: '^[1-9][0-9]{0,3}\.[0-9]{2}$'}
              packedOn: {type: string, format: date}
              items:
                type: array
                maxItems: 10
                items:
                  type: object
                  required: [name, quantity]
                  properties:
                    name: {$ref: "#/components/schemas/Name"}
                    quantity: {type: integer, minimum: 1, maximum: 999}
    Note:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [title, stars]
            properties:
              title: {$ref: "#/components/schemas/Name"}
              stars: {type: integer, minimum: 0, maximum: 5}
  schemas:
    Name: {type: string, pattern: "^[A-Za-z0-9 -]{1,40}$"}
    Grade: {type: string, enum: [STANDARD, FRAGILE, HAZARDOUS]}
    # Answers promise less than requests must keep, since they also show rows that no request made.
    Crate:
      type: object
      required: [id, label, grade, price, packedOn, items]
      properties:
        id: {type: integer, format: int64}
        label: {type: string}
        grade: {$ref: "#/components/schemas/Grade"}
        price: {type: string}
        packedOn: {type: string}
        items:
          type: array
          items:
            type: object
            required: [name, quantity]
            properties:
              name: {type: string}
              quantity: {type: integer}
    Note:
      type: object
      required: [id, title, stars]
      properties:
        id: {type: string}
        title: {type: string, nullable: true}
        stars: {type: integer, nullable: true}
