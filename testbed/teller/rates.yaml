openapi: 3.0.3
info:
  title: Rates
  description: An upstream of the teller.
  version: "1"
paths:
  /rates/{currency}:
    get:
      parameters:
        - {name: currency, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: Today's rate
          content:
            application/json:
              schema:
                type: object
                required: [currency, rate]
                properties:
                  currency: {type: string}
                  rate: {type: number}
        "404": {description: No such currency}
  /closing/{currency}:
    get:
      parameters:
        - {name: currency, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: Yesterday's closing rate
          content:
            application/json:
              schema:
                type: object
                required: [currency, rate]
                properties:
                  currency: {type: string}
                  rate: {type: number}
        "404": {description: No such currency}
  /fees:
    get:
      responses:
        "200":
          description: The fees
          content:
            application/json:
              schema:
                type: object
                required: [fixed_cents, percent]
                properties:
                  fixed_cents: {type: integer}
                  percent: {type: number}
  /base:
    get:
      responses:
        "200":
          description: The currency that rates refer to
          content:
            application/json:
              schema:
                type: object
                required: [currency]
                properties:
                  currency: {type: string}
  /market:
    get:
      responses:
        "200":
          description: The state of the market
          content:
            application/json:
              schema:
                type: object
                required: [open]
                properties:
                  open: {type: boolean}
