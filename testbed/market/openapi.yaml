openapi: 3.0.3
info:
  title: Practice Market
  version: 1.0.0
  description: Users open shops, sell products, issue coupons and place orders. Amounts are in cents.
servers:
  - url: /
security:
  - bearer: []

# Groups of answers for operations to merge in. The served document leaves this key out.
x-anchors:
  always: &always
    "400": { $ref: "#/components/responses/BadRequest" }
    "404": { $ref: "#/components/responses/NotFound" }
    "405": { $ref: "#/components/responses/MethodNotAllowed" }
    "413": { $ref: "#/components/responses/TooLarge" }
    "414": { $ref: "#/components/responses/UriTooLong" }
    "431": { $ref: "#/components/responses/HeadersTooLarge" }
    "500": { $ref: "#/components/responses/ServerError" }
  body: &body
    "415": { $ref: "#/components/responses/UnsupportedMediaType" }
    "422": { $ref: "#/components/responses/Invalid" }
  login: &login
    "401": { $ref: "#/components/responses/Unauthorized" }

paths:
  /auth/register:
    post:
      operationId: register
      summary: Open an account
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Registration" }
      responses:
        "201":
          description: The new user
          content: { application/json: { schema: { $ref: "#/components/schemas/User" } } }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: [*always, *body]
  /auth/login:
    post:
      operationId: login
      summary: Get a bearer token, which lasts for 5,000 requests
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Credentials" }
      responses:
        "200":
          description: The token
          content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } }
        <<: [*always, *body, *login]
  /auth/logout:
    post:
      operationId: logout
      summary: Revoke the token in use
      responses:
        "204": { description: Logged out }
        <<: [*always, *login]
  /me:
    get:
      operationId: getMe
      summary: Read your profile
      responses:
        "200":
          description: The user
          content: { application/json: { schema: { $ref: "#/components/schemas/User" } } }
        <<: [*always, *login]
    patch:
      operationId: updateMe
      summary: Change your profile
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ProfileChange" }
      responses:
        "200":
          description: The user
          content: { application/json: { schema: { $ref: "#/components/schemas/User" } } }
        <<: [*always, *body, *login]
    delete:
      operationId: deleteMe
      summary: Close your account
      responses:
        "204": { description: Closed }
        <<: [*always, *login]
  /me/password:
    put:
      operationId: changePassword
      summary: Change your password, and revoke your other tokens
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PasswordChange" }
      responses:
        "204": { description: Changed }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: [*always, *body, *login]
  /users:
    get:
      operationId: listUsers
      summary: List the users (admins only)
      parameters:
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of users
          content: { application/json: { schema: { $ref: "#/components/schemas/UserPage" } } }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: [*always, *login]
  /users/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    delete:
      operationId: deleteUser
      summary: Delete a user (admins only)
      responses:
        "204": { description: Deleted }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: [*always, *login]

  /shops:
    get:
      operationId: listShops
      summary: List the shops
      security: []
      parameters:
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of shops
          content: { application/json: { schema: { $ref: "#/components/schemas/ShopPage" } } }
        <<: *always
    post:
      operationId: createShop
      summary: Open a shop
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewShop" }
      responses:
        "201":
          description: The new shop
          content: { application/json: { schema: { $ref: "#/components/schemas/Shop" } } }
          links:
            read: { operationId: getShop, parameters: { id: "$response.body#/id" } }
            stock: { operationId: createProduct, parameters: { id: "$response.body#/id" } }
        <<: [*always, *body, *login]
  /shops/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getShop
      summary: Read a shop
      security: []
      responses:
        "200":
          description: The shop
          content: { application/json: { schema: { $ref: "#/components/schemas/Shop" } } }
        <<: *always
    delete:
      operationId: deleteShop
      summary: Close your shop, once it has no products
      responses:
        "204": { description: Closed }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: [*always, *login]
  /shops/{id}/products:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: createProduct
      summary: Add a product to your shop
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewProduct" }
      responses:
        "201":
          description: The new product
          content: { application/json: { schema: { $ref: "#/components/schemas/Product" } } }
          links:
            read: { operationId: getProduct, parameters: { id: "$response.body#/id" } }
            review: { operationId: createReview, parameters: { id: "$response.body#/id" } }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: [*always, *body, *login]

  /categories:
    get:
      operationId: listCategories
      summary: List the categories and their tax rates
      security: []
      responses:
        "200":
          description: The categories
          content: { application/json: { schema: { $ref: "#/components/schemas/Categories" } } }
        <<: *always
  /products:
    get:
      operationId: searchProducts
      summary: Search the products on sale
      security: []
      parameters:
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
        - { name: q, in: query, description: Part of the name, schema: { type: string, maxLength: 60 } }
        - { name: category, in: query, schema: { $ref: "#/components/schemas/CategoryName" } }
        - { name: shop_id, in: query, schema: { $ref: "#/components/schemas/Id" } }
        - { name: sort, in: query, schema: { type: string, enum: [oldest, newest], default: oldest } }
      responses:
        "200":
          description: A page of products
          content: { application/json: { schema: { $ref: "#/components/schemas/ProductPage" } } }
        <<: *always
  /products/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getProduct
      summary: Read a product
      security: []
      responses:
        "200":
          description: The product
          content: { application/json: { schema: { $ref: "#/components/schemas/Product" } } }
        "410": { $ref: "#/components/responses/Gone" }
        <<: *always
    patch:
      operationId: updateProduct
      summary: Change your product
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ProductChange" }
      responses:
        "200":
          description: The product
          content: { application/json: { schema: { $ref: "#/components/schemas/Product" } } }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        <<: [*always, *body, *login]
    delete:
      operationId: deleteProduct
      summary: Take your product off sale; it answers 410 from then on
      responses:
        "204": { description: Taken off sale }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        <<: [*always, *login]
  /products/{id}/image:
    parameters:
      - $ref: "#/components/parameters/Id"
    put:
      operationId: setProductImage
      summary: Upload a picture of your product
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: { $ref: "#/components/schemas/ImageUpload" }
      responses:
        "200":
          description: What was stored
          content: { application/json: { schema: { $ref: "#/components/schemas/Image" } } }
        "403": { $ref: "#/components/responses/Forbidden" }
        "410": { $ref: "#/components/responses/Gone" }
        <<: [*always, *body, *login]
  /products/{id}/quote:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: quoteProduct
      summary: Work out a price in instalments
      security: []
      parameters:
        - { name: quantity, in: query, schema: { $ref: "#/components/schemas/Quantity" } }
        - name: instalments
          in: query
          description: With 0, everything is due now.
          schema: { type: integer, minimum: 0, maximum: 24, default: 1 }
      responses:
        "200":
          description: The quote
          content: { application/json: { schema: { $ref: "#/components/schemas/Quote" } } }
        "410": { $ref: "#/components/responses/Gone" }
        <<: *always

  /products/{id}/reviews:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: listReviews
      summary: List a product's reviews
      security: []
      parameters:
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
      responses:
        "200":
          description: A page of reviews
          content: { application/json: { schema: { $ref: "#/components/schemas/ReviewPage" } } }
        "410": { $ref: "#/components/responses/Gone" }
        <<: *always
    post:
      operationId: createReview
      summary: Review a product
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewReview" }
      responses:
        "201":
          description: The new review
          content: { application/json: { schema: { $ref: "#/components/schemas/Review" } } }
        "410": { $ref: "#/components/responses/Gone" }
        <<: [*always, *body, *login]
  /reviews/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getReview
      summary: Read a review
      security: []
      responses:
        "200":
          description: The review
          content: { application/json: { schema: { $ref: "#/components/schemas/Review" } } }
        <<: *always
    delete:
      operationId: deleteReview
      summary: Delete your review
      responses:
        "204": { description: Deleted }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: [*always, *login]
  /previews:
    post:
      operationId: previewText
      summary: See a review's text as it would be shown
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Draft" }
            example:
              text: |-
                The kite's app stops with:
                Traceback (most recent call last):
                  File "/opt/kite/main.py", line 31, in <module>
                    fly()
                  File "/opt/kite/wind.py", line 12, in fly
                    return lift / speed
                ZeroDivisionError: division by zero
      responses:
        "200":
          description: The same text
          content: { application/json: { schema: { $ref: "#/components/schemas/Preview" } } }
        <<: [*always, *body]

  /coupons:
    post:
      operationId: createCoupon
      summary: Issue a coupon for your products, under a code that is not yet taken
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewCoupon" }
      responses:
        "201":
          description: The new coupon
          content: { application/json: { schema: { $ref: "#/components/schemas/Coupon" } } }
          links:
            read: { operationId: getCoupon, parameters: { code: "$response.body#/code" } }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: [*always, *body, *login]
  /coupons/{code}:
    parameters:
      - { name: code, in: path, required: true, schema: { $ref: "#/components/schemas/CouponCode" } }
    get:
      operationId: getCoupon
      summary: Read your coupon
      responses:
        "200":
          description: The coupon
          content: { application/json: { schema: { $ref: "#/components/schemas/Coupon" } } }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: [*always, *login]
    delete:
      operationId: deleteCoupon
      summary: Delete your coupon
      responses:
        "204": { description: "The coupon is gone, or never existed" }
        "403": { $ref: "#/components/responses/Forbidden" }
        <<: [*always, *login]

  /orders:
    get:
      operationId: listOrders
      summary: List what you bought and sold
      parameters:
        - $ref: "#/components/parameters/Page"
        - $ref: "#/components/parameters/PerPage"
        - { name: status, in: query, schema: { $ref: "#/components/schemas/OrderStatus" } }
      responses:
        "200":
          description: A page of orders
          content: { application/json: { schema: { $ref: "#/components/schemas/OrderPage" } } }
        <<: [*always, *login]
    post:
      operationId: createOrder
      summary: Order a product that is on sale, perhaps with a coupon from its seller
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewOrder" }
      responses:
        "201":
          description: The pending order
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
          links:
            pay: { operationId: payOrder, parameters: { id: "$response.body#/id" } }
        <<: [*always, *body, *login]
  /orders/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getOrder
      summary: Read an order that you placed or received
      responses:
        "200":
          description: The order
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
        <<: [*always, *login]
    patch:
      operationId: updateOrder
      summary: Change a pending order that you placed
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/OrderChange" }
      responses:
        "200":
          description: The order
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: [*always, *body, *login]
  /orders/{id}/payment:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: payOrder
      summary: Pay for a pending order that you placed
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Payment" }
      responses:
        "200":
          description: The paid order
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
          links:
            ship: { operationId: shipOrder, parameters: { id: "$response.body#/id" } }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "503": { $ref: "#/components/responses/Unavailable" }
        <<: [*always, *body, *login]
  /orders/{id}/shipment:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: shipOrder
      summary: Ship a paid order that you received
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { $ref: "#/components/schemas/Shipment" }
      responses:
        "200":
          description: The shipped order
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: [*always, *body, *login]
  /orders/{id}/cancellation:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: cancelOrder
      summary: Cancel an order that is pending or paid
      responses:
        "200":
          description: The cancelled order
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
        "409": { $ref: "#/components/responses/Conflict" }
        <<: [*always, *login]
  /reports:
    post:
      operationId: reportSales
      summary: Add up your sales
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ReportQuery" }
      responses:
        "200":
          description: The totals
          content: { application/json: { schema: { $ref: "#/components/schemas/Report" } } }
        <<: [*always, *body, *login]

  /_reset:
    post:
      operationId: reset
      summary: Restore the seed data
      security: []
      responses:
        "204": { description: Restored }
        <<: *always

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }

  parameters:
    Id: { name: id, in: path, required: true, schema: { $ref: "#/components/schemas/Id" } }
    Page: { name: page, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 1 } }
    PerPage:
      name: per_page
      in: query
      description: With 0, only the total is given.
      schema: { type: integer, minimum: 0, maximum: 50, default: 10 }

  responses:
    BadRequest:
      description: A bad parameter, or a body that cannot be read
      content: &error
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    Unauthorized: { description: The credentials are missing or wrong or have expired, content: *error }
    Forbidden: { description: The user may not do this, content: *error }
    NotFound: { description: There is no such thing, content: *error }
    MethodNotAllowed: { description: The path does not take this method, content: *error }
    Conflict: { description: The current state does not allow this, content: *error }
    Gone: { description: The product was taken off sale, content: *error }
    TooLarge: { description: The body is over 256 KiB, content: *error }
    UriTooLong: { description: The URL is too long }
    UnsupportedMediaType: { description: The body has another media type, content: *error }
    Invalid: { description: A member of the body breaks a rule, content: *error }
    HeadersTooLarge: { description: The headers are too many or too long }
    ServerError: { description: An unexpected error, content: *error }
    Unavailable:
      description: This way of paying is closed for maintenance
      headers:
        Retry-After: { required: true, schema: { type: integer, minimum: 0 } }
      content: *error

  schemas:
    Id: { type: integer, format: int64, minimum: 1 }
    Cents: { type: integer, format: int64, minimum: 0 }
    Error:
      type: object
      required: [message]
      properties:
        message: { type: string }
        errors:
          type: array
          items:
            type: object
            required: [field, message]
            properties:
              field: { type: string }
              message: { type: string }
    Page:
      type: object
      required: [page, per_page, total]
      properties:
        page: { type: integer, minimum: 1 }
        per_page: { type: integer, minimum: 0 }
        total: { type: integer, minimum: 0 }

    Username: { type: string, pattern: "^[A-Za-z0-9_.-]{3,40}$" }
    Password: { type: string, format: password, minLength: 8, maxLength: 128 }
    DisplayName: { type: string, minLength: 1, maxLength: 60 }
    Email:
      type: string
      format: email
      description: An unquoted address at a dotted domain name that has no doubled hyphen.
      minLength: 3
      maxLength: 64
      example: buyer@market.invalid
    Registration:
      type: object
      required: [username, password]
      properties:
        username: { $ref: "#/components/schemas/Username" }
        password: { $ref: "#/components/schemas/Password" }
        email: { $ref: "#/components/schemas/Email" }
        display_name: { $ref: "#/components/schemas/DisplayName" }
    Credentials:
      type: object
      required: [username, password]
      properties:
        username: { type: string, minLength: 1, maxLength: 40 }
        password: { type: string, format: password, minLength: 1, maxLength: 128 }
    Token:
      type: object
      required: [access_token, token_type]
      properties:
        access_token: { type: string }
        token_type: { type: string, enum: [Bearer] }
    ProfileChange:
      type: object
      additionalProperties: false
      properties:
        display_name: { $ref: "#/components/schemas/DisplayName" }
        email: { $ref: "#/components/schemas/Email" }
        newsletter: { type: boolean }
    PasswordChange:
      type: object
      required: [current_password, new_password]
      properties:
        current_password: { type: string, format: password, minLength: 1, maxLength: 128 }
        new_password: { $ref: "#/components/schemas/Password" }
    User:
      type: object
      required: [id, username, display_name, email, newsletter, admin]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        username: { $ref: "#/components/schemas/Username" }
        display_name: { $ref: "#/components/schemas/DisplayName" }
        email: { type: string, format: email, nullable: true }
        newsletter: { type: boolean }
        admin: { type: boolean }
    UserPage:
      allOf:
        - { $ref: "#/components/schemas/Page" }
        - type: object
          required: [items]
          properties:
            items: { type: array, items: { $ref: "#/components/schemas/User" } }

    NewShop:
      type: object
      required: [name]
      properties:
        name: { type: string, minLength: 1, maxLength: 60, example: Corner Store }
        description: { type: string, maxLength: 500 }
    Shop:
      type: object
      required: [id, owner_id, name, initials, description]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        owner_id: { $ref: "#/components/schemas/Id" }
        name: { type: string, minLength: 1, maxLength: 60 }
        initials: { type: string }
        description: { type: string, maxLength: 500 }
    ShopPage:
      allOf:
        - { $ref: "#/components/schemas/Page" }
        - type: object
          required: [items]
          properties:
            items: { type: array, items: { $ref: "#/components/schemas/Shop" } }

    CategoryName: { type: string, enum: [toys, garden, books, food] }
    Categories:
      type: array
      items:
        type: object
        required: [name, tax_percent]
        properties:
          name: { $ref: "#/components/schemas/CategoryName" }
          tax_percent: { type: integer, minimum: 0, maximum: 100 }
    ProductName: { type: string, minLength: 1, maxLength: 80, example: Tin robot }
    Price: { type: integer, minimum: 1, maximum: 10000000, example: 1250 }
    Quantity: { type: integer, minimum: 1, maximum: 100 }
    Tags:
      type: array
      maxItems: 5
      items: { type: string, minLength: 1, maxLength: 20 }
    NewProduct:
      type: object
      required: [name, category, price_cents]
      properties:
        name: { $ref: "#/components/schemas/ProductName" }
        category: { $ref: "#/components/schemas/CategoryName" }
        price_cents: { $ref: "#/components/schemas/Price" }
        tags: { $ref: "#/components/schemas/Tags" }
    ProductChange:
      type: object
      properties:
        name: { $ref: "#/components/schemas/ProductName" }
        price_cents: { $ref: "#/components/schemas/Price" }
        tags: { $ref: "#/components/schemas/Tags" }
    Product:
      type: object
      required: [id, shop_id, seller_id, name, category, price_cents, tags]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        shop_id: { $ref: "#/components/schemas/Id" }
        seller_id: { $ref: "#/components/schemas/Id" }
        name: { $ref: "#/components/schemas/ProductName" }
        category: { $ref: "#/components/schemas/CategoryName" }
        price_cents: { $ref: "#/components/schemas/Price" }
        tags: { $ref: "#/components/schemas/Tags" }
        image: { $ref: "#/components/schemas/Image" }
    ProductPage:
      allOf:
        - { $ref: "#/components/schemas/Page" }
        - type: object
          required: [items]
          properties:
            items: { type: array, items: { $ref: "#/components/schemas/Product" } }
    ImageUpload:
      type: object
      required: [file]
      properties:
        file: { type: string, format: binary }
        caption: { type: string, maxLength: 80 }
    Image:
      type: object
      required: [format, bytes, caption]
      properties:
        format: { type: string, enum: [png, gif, jpeg, unknown] }
        bytes: { type: integer, minimum: 0 }
        caption: { type: string, maxLength: 80 }
    Quote:
      type: object
      required: [total_cents, instalment_cents, due_now_cents]
      properties:
        total_cents: { $ref: "#/components/schemas/Cents" }
        instalment_cents: { $ref: "#/components/schemas/Cents" }
        due_now_cents: { $ref: "#/components/schemas/Cents" }

    Rating: { type: integer, minimum: 1, maximum: 5 }
    ReviewText: { type: string, maxLength: 1000 }
    NewReview:
      type: object
      required: [rating]
      properties:
        rating: { $ref: "#/components/schemas/Rating" }
        text: { $ref: "#/components/schemas/ReviewText" }
    Review:
      type: object
      required: [id, product_id, author_id, rating, text]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        product_id: { $ref: "#/components/schemas/Id" }
        author_id: { $ref: "#/components/schemas/Id" }
        rating: { $ref: "#/components/schemas/Rating" }
        text: { $ref: "#/components/schemas/ReviewText" }
    ReviewPage:
      allOf:
        - { $ref: "#/components/schemas/Page" }
        - type: object
          required: [items]
          properties:
            items: { type: array, items: { $ref: "#/components/schemas/Review" } }
    Draft:
      type: object
      required: [text]
      properties:
        text: { $ref: "#/components/schemas/ReviewText" }
    Preview:
      type: object
      required: [text, characters_left]
      properties:
        text: { $ref: "#/components/schemas/ReviewText" }
        characters_left: { type: integer, minimum: 0 }

    CouponCode: { type: string, pattern: "^[A-Z0-9]{4,16}$", example: SPRING24 }
    NewCoupon:
      type: object
      required: [code, percent_off]
      properties:
        code: { $ref: "#/components/schemas/CouponCode" }
        percent_off: { type: integer, minimum: 1, maximum: 90 }
        max_uses: { type: integer, minimum: 1, maximum: 1000, default: 100 }
    Coupon:
      type: object
      required: [code, issuer_id, percent_off, max_uses, uses]
      properties:
        code: { $ref: "#/components/schemas/CouponCode" }
        issuer_id: { $ref: "#/components/schemas/Id" }
        percent_off: { type: integer, minimum: 1, maximum: 90 }
        max_uses: { type: integer }
        uses: { type: integer, minimum: 0 }

    OrderStatus: { type: string, enum: [pending, paid, shipped, cancelled] }
    Address:
      type: object
      required: [street, city, country]
      properties:
        street: { type: string, minLength: 1, maxLength: 80 }
        city: { type: string, minLength: 1, maxLength: 60 }
        country: { type: string, pattern: "^[A-Z]{2}$", example: PT }
    NewOrder:
      type: object
      required: [product_id, quantity]
      properties:
        product_id: { $ref: "#/components/schemas/Id" }
        quantity: { $ref: "#/components/schemas/Quantity" }
        coupon_code: { $ref: "#/components/schemas/CouponCode" }
        address: { $ref: "#/components/schemas/Address" }
    OrderChange:
      type: object
      properties:
        note: { type: string, maxLength: 200 }
        tip_percent: { type: integer, minimum: 0, maximum: 100 }
    Payment:
      oneOf:
        - { $ref: "#/components/schemas/CardPayment" }
        - { $ref: "#/components/schemas/TransferPayment" }
      discriminator:
        propertyName: method
        mapping:
          card: "#/components/schemas/CardPayment"
          transfer: "#/components/schemas/TransferPayment"
    CardPayment:
      type: object
      required: [method, card_number]
      properties:
        method: { type: string, enum: [card] }
        card_number: { type: string, pattern: "^[0-9]{16}$" }
        holder: { type: string, minLength: 1, maxLength: 60 }
    TransferPayment:
      type: object
      required: [method, iban]
      properties:
        method: { type: string, enum: [transfer] }
        iban: { type: string, pattern: "^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$" }
    Shipment:
      type: object
      required: [carrier]
      properties:
        carrier: { type: string }
        tracking_code: { type: string, minLength: 1, maxLength: 40 }
        insured: { type: boolean, default: false }
    Order:
      type: object
      required:
        [id, buyer_id, seller_id, product_id, product_name, category, quantity, coupon_code, total_cents,
         tip_percent, note, status, placed_on]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        buyer_id: { $ref: "#/components/schemas/Id" }
        seller_id: { $ref: "#/components/schemas/Id" }
        product_id: { $ref: "#/components/schemas/Id" }
        product_name: { $ref: "#/components/schemas/ProductName" }
        category: { $ref: "#/components/schemas/CategoryName" }
        quantity: { $ref: "#/components/schemas/Quantity" }
        coupon_code: { type: string, nullable: true }
        total_cents: { $ref: "#/components/schemas/Cents" }
        tip_percent: { type: integer, minimum: 0, maximum: 100 }
        note: { type: string, maxLength: 200 }
        status: { $ref: "#/components/schemas/OrderStatus" }
        placed_on: { type: string, format: date }
        address: { $ref: "#/components/schemas/Address" }
        shipment: { $ref: "#/components/schemas/Shipment" }
    OrderPage:
      allOf:
        - { $ref: "#/components/schemas/Page" }
        - type: object
          required: [items]
          properties:
            items: { type: array, items: { $ref: "#/components/schemas/Order" } }

    ReportQuery:
      type: object
      required: [since]
      properties:
        since: { type: string }
        group_by: { type: string }
    Report:
      type: object
      required: [totals]
      properties:
        totals:
          type: object
          additionalProperties: { $ref: "#/components/schemas/Cents" }
