//! The planted flaws and their switches.

practice_kit::plant! {
    FOREIGN_BOARD: "foreign-board", "object-authorization", "GET /api/boards/{id}",
        "Shows any member's board to any other.";
    OPEN_AUDIT: "open-audit", "function-authorization", "GET /api/admin/audit",
        "Only the page's menu keeps members from the audit trail.";
    NEGATIVE_POINTS: "negative-points", "server-error", "POST /api/boards/{id}/cards",
        "Fails on `points` below 0, which only the page's field rules out.";
}
