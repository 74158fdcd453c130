//! The market's data. A row serializes as the document's schema of the same name.

use serde::Serialize;

use crate::table::Table;

#[derive(Default)]
pub struct Store {
    pub users: Table<User>,
    pub sessions: Table<Session>,
    pub shops: Table<Shop>,
    pub products: Table<Product>,
    pub reviews: Table<Review>,
    pub coupons: Table<Coupon>,
    pub orders: Table<Order>,
}

#[derive(Default, Serialize)]
pub struct User {
    pub id: i64,
    pub username: String,
    #[serde(skip)]
    pub password: String,
    pub display_name: String,
    pub email: Option<String>,
    pub newsletter: bool,
    pub admin: bool,
}

pub struct Session {
    pub id: i64,
    pub user_id: i64,
    pub uses_left: u32,
}

#[derive(Serialize)]
pub struct Shop {
    pub id: i64,
    pub owner_id: i64,
    pub name: String,
    pub initials: String,
    pub description: String,
}

#[derive(Default, Serialize)]
pub struct Product {
    pub id: i64,
    pub shop_id: i64,
    pub seller_id: i64,
    pub name: String,
    pub category: &'static str,
    pub price_cents: i64,
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    #[serde(skip)]
    pub deleted: bool,
}

#[derive(Serialize)]
pub struct Image {
    pub format: &'static str,
    pub bytes: usize,
    pub caption: String,
}

#[derive(Serialize)]
pub struct Review {
    pub id: i64,
    pub product_id: i64,
    pub author_id: i64,
    pub rating: i64,
    pub text: String,
    #[serde(skip)]
    pub deleted: bool,
}

#[derive(Serialize)]
pub struct Coupon {
    #[serde(skip)]
    pub id: i64,
    pub code: String,
    pub issuer_id: i64,
    pub percent_off: i64,
    pub max_uses: i64,
    pub uses: i64,
}

#[derive(Default, Serialize)]
pub struct Order {
    pub id: i64,
    pub buyer_id: i64,
    pub seller_id: i64,
    pub product_id: i64,
    pub product_name: String,
    pub category: &'static str,
    pub quantity: i64,
    pub coupon_code: Option<String>,
    pub total_cents: i64,
    pub tip_percent: i64,
    pub note: String,
    pub status: &'static str,
    pub placed_on: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shipment: Option<Shipment>,
}

#[derive(Serialize)]
pub struct Address {
    pub street: String,
    pub city: String,
    pub country: String,
}

#[derive(Serialize)]
pub struct Shipment {
    pub carrier: &'static str,
    pub tracking_code: String,
    pub insured: bool,
}

impl Session {
    /// The id, and a hash of it so that a token cannot be made from another by a small change.
    pub fn token(&self) -> String {
        let hash = xxhash_rust::xxh3::xxh3_128(format!("{}:{}", self.id, self.user_id).as_bytes());
        format!("mk_{}_{hash:032x}", self.id)
    }

    pub fn id_in(token: &str) -> Option<i64> {
        token.split('_').nth(1)?.parse().ok()
    }
}

impl Order {
    pub fn is_open(&self) -> bool {
        matches!(self.status, "pending" | "paid")
    }
}
