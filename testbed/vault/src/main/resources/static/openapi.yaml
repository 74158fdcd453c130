openapi: 3.0.3
info:
  title: The vault
  description: A strongroom. A lock answers 200 when it opens, and never says why it stays shut.
  version: "1"
paths:
  /locks/dial:
    post:
      summary: Turn the dial
      requestBody: {$ref: "#/components/requestBodies/Setting"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/watchword:
    post:
      summary: Give the watchwords
      requestBody: {$ref: "#/components/requestBodies/Pair"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/motto:
    post:
      summary: Recite the motto
      requestBody: {$ref: "#/components/requestBodies/Triple"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/levers:
    post:
      summary: Work the levers
      requestBody: {$ref: "#/components/requestBodies/Triple"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/whisper:
    post:
      summary: Whisper through the grille
      requestBody: {$ref: "#/components/requestBodies/Phrase"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/mirror:
    post:
      summary: Speak to the mirror
      requestBody: {$ref: "#/components/requestBodies/Phrase"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/balance:
    post:
      summary: Load the balance
      parameters:
        - {name: words, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/cylinder:
    post:
      summary: Turn the cylinder
      requestBody: {$ref: "#/components/requestBodies/Pair"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/stencil:
    post:
      summary: Fit the stencil
      requestBody: {$ref: "#/components/requestBodies/Pair"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/tally:
    post:
      summary: Hand in the tally
      requestBody: {$ref: "#/components/requestBodies/Tally"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/calendar:
    post:
      summary: Point at the calendar
      requestBody: {$ref: "#/components/requestBodies/Phrase"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/roster:
    post:
      summary: Sign the roster
      requestBody: {$ref: "#/components/requestBodies/Visit"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/ledger:
    post:
      summary: Claim a box in the ledger
      requestBody: {$ref: "#/components/requestBodies/Claim"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/assay:
    post:
      summary: Have a sample assayed
      parameters:
        - {name: sample, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/warrant:
    post:
      summary: Show a warrant
      requestBody: {$ref: "#/components/requestBodies/Triple"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/courier:
    post:
      summary: Show a courier's papers
      requestBody: {$ref: "#/components/requestBodies/Triple"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/application:
    post:
      summary: Apply for entry
      requestBody: {$ref: "#/components/requestBodies/Application"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/side-door:
    post:
      summary: Try the side door
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/hatch:
    post:
      summary: Try the hatch
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/parcel:
    post:
      summary: Deliver a parcel
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/telegram:
    post:
      summary: Send a telegram
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/envelope:
    post:
      summary: Hand over an envelope
      requestBody: {$ref: "#/components/requestBodies/Phrase"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/pigeonholes:
    post:
      summary: Fill the pigeonholes
      requestBody: {$ref: "#/components/requestBodies/Slip"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/lift:
    post:
      summary: Take the lift
      parameters:
        - {name: stop, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/inscription:
    post:
      summary: Read out the inscription
      requestBody: {$ref: "#/components/requestBodies/Phrase"}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/time-lock:
    post:
      summary: Start the time lock
      parameters:
        - {name: words, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/night-latch:
    post:
      summary: Push the night latch
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /locks/flywheel:
    post:
      summary: Push the flywheel
      responses:
        "200": {$ref: "#/components/responses/Open"}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
  /appraisals:
    post:
      summary: Value a deposit and divide it among its heirs
      requestBody: {$ref: "#/components/requestBodies/Deposit"}
      responses:
        "200":
          description: Where it is kept, and what each heir gets
          content:
            application/json:
              schema:
                type: object
                required: [shelf, share]
                properties:
                  shelf: {type: integer}
                  share: {type: integer}
        "400": {$ref: "#/components/responses/Malformed"}
        "422": {$ref: "#/components/responses/Shut"}
components:
  schemas:
    State:
      type: object
      required: [open]
      properties:
        open: {type: boolean}
  responses:
    Open:
      description: It opened
      content:
        application/json:
          schema: {$ref: "#/components/schemas/State"}
    Shut:
      description: Refused
      content:
        application/json:
          schema: {$ref: "#/components/schemas/State"}
    Malformed:
      description: The web server could not read the request
      content:
        "*/*": {}
  requestBodies:
    Phrase:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [words]
            properties:
              words: {type: string}
    Pair:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [first, second]
            properties:
              first: {type: string}
              second: {type: string}
    Triple:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [first, second, third]
            properties:
              first: {type: string}
              second: {type: string}
              third: {type: string}
    Setting:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [left, right, turns, tension]
            properties:
              left: {type: integer, format: int32}
              right: {type: integer, format: int32}
              turns: {type: integer, format: int64}
              tension: {type: number, format: double}
    Tally:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [bars, coins, gems, gross, net, sworn, seen, sealed]
            properties:
              bars: {type: string}
              coins: {type: string}
              gems: {type: string}
              gross: {type: string}
              net: {type: string}
              sworn: {type: string}
              seen: {type: string}
              sealed: {type: string}
    Visit:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [bearer, badges]
            properties:
              bearer: {type: string}
              badges: {type: array, items: {type: string}}
    Claim:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [branch, holder]
            properties:
              branch: {type: string}
              holder: {type: string}
    Application:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [branch, guarantor]
            properties:
              branch: {type: integer, format: int32}
              guarantor:
                type: object
                required: [name, licence, since]
                properties:
                  name: {type: string}
                  licence: {type: string}
                  since: {type: integer, format: int32}
    Slip:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: true
    Deposit:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [item, grams, heirs]
            properties:
              item: {type: string}
              grams: {type: integer, minimum: 0, maximum: 1000}
              heirs: {type: integer, minimum: 0, maximum: 20}
