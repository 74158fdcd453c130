openapi: 3.0.3
info:
  title: The courier
  description: A parcel service. A case answers 200 when its upstream gives the wanted answer, and never says what that is.
  version: "1"
paths:
  /cases/auth0:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/inet:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "424": {$ref: "#/components/responses/Declined"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/socket:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/url/http:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/url/https:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/url/object:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/okhttp2/http:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/okhttp2/https:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/okhttp2/object:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/okhttp3/http:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/okhttp3/https:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/okhttp3/object:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/harvest/motto:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "502": {$ref: "#/components/responses/Broken"}
  /cases/harvest/seal:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "502": {$ref: "#/components/responses/Broken"}
  /cases/harvest/zones:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "502": {$ref: "#/components/responses/Broken"}
  /cases/harvest/tariff:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "502": {$ref: "#/components/responses/Broken"}
  /cases/jdk-client:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/apache:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/rest-template:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/rest-client:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/web-client:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/address:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/two-stage:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/parcels/{id}:
    get:
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
        "404": {description: The path has no id}
  /cases/header:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /cases/local:
    get:
      responses:
        "200": {$ref: "#/components/responses/Wanted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Unwanted"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /rate:
    get:
      responses:
        "200":
          description: The rate
          content:
            application/json:
              schema: {type: object, required: [rate], properties: {rate: {type: number}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
  /load:
    get:
      responses:
        "200":
          description: The load of each van
          content:
            application/json:
              schema: {type: object, required: [parcelsPerVan], properties: {parcelsPerVan: {type: integer}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "424": {$ref: "#/components/responses/Declined"}
        "502": {$ref: "#/components/responses/Broken"}
        "503": {$ref: "#/components/responses/Down"}
components:
  responses:
    Malformed:
      description: The request cannot be read
    Wanted:
      description: The upstream gave the wanted answer
      content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}
    Unwanted:
      description: The upstream said something else
      content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}
    Declined:
      description: The upstream declined, or is unknown
      content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}
    Broken:
      description: The upstream failed, or its answer cannot be read
      content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}
    Down:
      description: The upstream did not answer
      content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}
  schemas:
    Outcome:
      type: object
      required: [outcome]
      properties:
        outcome: {type: string}
