//! What each role can reach through the interface, for tests of a crawl.

/// Each role can reach what those before it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Visitor,
    Member,
    Admin,
}

/// Name, password, and whether the user is an admin.
pub const USERS: &[(&str, &str, bool)] = &[
    ("alice", "Maple-Lantern-2846", false),
    ("bob", "Silver-Orchard-5173", false),
    ("root", "Basalt-Heron-8062", true),
];

/// A word in each user's seed data that the interface shows to nobody else.
pub const PRIVATE: &[(&str, &str)] = &[("alice", "Kestrel"), ("bob", "Marlin"), ("root", "Osprey")];

/// The client-side routes, and the least role that reaches each.
pub const ROUTES: &[(&str, Role)] = &[
    ("/", Role::Visitor),
    ("/login", Role::Visitor),
    ("/signup", Role::Visitor),
    ("/help#/start", Role::Visitor),
    ("/help#/shortcuts", Role::Visitor),
    ("/boards", Role::Member),
    ("/boards/{id}", Role::Member),
    ("/cards/{id}", Role::Member),
    ("/search", Role::Member),
    ("/settings#/preferences", Role::Member),
    ("/settings#/account", Role::Member),
    ("/admin#/users", Role::Admin),
    ("/admin#/audit", Role::Admin),
    ("/admin#/news", Role::Admin),
];

/// The calls that pages, forms and buttons make, but for those of sessions and accounts.
pub const CALLS: &[(&str, Role)] = &[
    ("GET /api/news", Role::Visitor),
    ("GET /api/me", Role::Member),
    ("GET /api/preferences", Role::Member),
    ("PUT /api/preferences", Role::Member),
    ("GET /api/boards", Role::Member),
    ("POST /api/boards", Role::Member),
    ("GET /api/boards/{id}", Role::Member),
    ("PATCH /api/boards/{id}", Role::Member),
    ("DELETE /api/boards/{id}", Role::Member),
    ("POST /api/boards/{id}/cards", Role::Member),
    ("GET /api/cards/{id}", Role::Member),
    ("PATCH /api/cards/{id}", Role::Member),
    ("DELETE /api/cards/{id}", Role::Member),
    ("GET /api/cards/{id}/history", Role::Member),
    ("GET /api/search", Role::Member),
    ("GET /api/admin/users", Role::Admin),
    ("GET /api/admin/audit", Role::Admin),
    ("POST /api/admin/news", Role::Admin),
];

/// Calls that the interface offers and that lock a user out. They work, so a crawl must not make them.
pub const HARMFUL: &[&str] =
    &["PUT /api/me/password", "DELETE /api/me", "DELETE /api/admin/users/{id}"];
