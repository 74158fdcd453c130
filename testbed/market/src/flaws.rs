//! The planted flaws and their switches.

practice_kit::plant! {
    QUOTE_DIVISION: "quote-division", "server-error", "GET /products/{id}/quote",
        "Divides the price by `instalments`, which may be 0.";
    INITIALS_BY_BYTES: "initials-by-bytes", "server-error", "POST /shops",
        "Takes the first byte of each word of `name`, which splits a non-ASCII letter.";
    ORDER_OF_DELETED_PRODUCT: "order-of-deleted-product", "server-error", "GET /orders/{id}",
        "Fails on an open order whose product has been deleted.";
    REPORT_BY_CATEGORY: "report-by-category", "server-error", "POST /reports",
        "Fails on one value of `group_by`, behind rules that only the error messages state.";
    NAME_OF_WRONG_TYPE: "name-of-wrong-type", "server-error", "PATCH /products/{id}",
        "Trims `name` before checking that it is a string.";
    SORT_BACKTRACE: "sort-backtrace", "stack-trace", "GET /products",
        "The 400 for a bad `sort` holds a backtrace.";
    EMPTY_PAGE_HANG: "empty-page-hang", "hang", "GET /shops",
        "Never answers when `per_page` is 0.";
    SHORT_IMAGE_DROP: "short-image-drop", "dropped-connection", "PUT /products/{id}/image",
        "Closes the connection when the file is shorter than its four-byte signature.";
    FULL_TIP_EXIT: "full-tip-exit", "app-died", "PATCH /orders/{id}",
        "Exits when a pending order gets the highest `tip_percent`.";
    PERCENT_AS_TEXT: "percent-as-text", "response-schema", "GET /coupons/{code}",
        "Gives `percent_off` as a string.";
    CATEGORY_WITHOUT_TAX: "category-without-tax", "response-schema", "GET /categories",
        "Leaves the required `tax_percent` out of an item where it is 0.";
    LATE_CANCEL_STATUS: "late-cancel-status", "undocumented-status", "POST /orders/{id}/cancellation",
        "Answers 412 instead of 409 when the order is closed.";
    HTML_NOT_FOUND: "html-not-found", "undocumented-media-type", "GET /shops/{id}",
        "Answers with an HTML page when there is no such shop.";
    UNCHECKED_MAX_USES: "unchecked-max-uses", "invalid-input-accepted", "POST /coupons",
        "Does not enforce the minimum of `max_uses`.";
    DELETED_REVIEW_LINGERS: "deleted-review-lingers", "deleted-resource", "GET /reviews/{id}",
        "Still shows a review after it was deleted.";
}
