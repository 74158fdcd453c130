//! The data that the market starts with.

use crate::store::{Coupon, Order, Product, Review, Shop, Store, User};

/// The name and password of each user, and whether they are an admin.
pub const USERS: &[(&str, &str, bool)] = &[
    ("alice", "Tulip-Harbor-7391", false),
    ("bob", "Copper-Meadow-4628", false),
    ("root", "Granite-Falcon-9054", true),
];

const ALICE: i64 = 1;
const BOB: i64 = 2;

/// A seller with a shop and a coupon, and a customer who has bought and reviewed each product.
struct Stall {
    seller_id: i64,
    customer_id: i64,
    name: &'static str,
    initials: &'static str,
    coupon: &'static str,
    products: [(&'static str, &'static str, i64); 2],
}

const STALLS: [Stall; 2] = [
    Stall {
        seller_id: ALICE,
        customer_id: BOB,
        name: "Paper Lantern",
        initials: "PL",
        coupon: "LANTERN10",
        products: [("Pocket atlas", "books", 1_450), ("Wooden kite", "toys", 2_900)],
    },
    Stall {
        seller_id: BOB,
        customer_id: ALICE,
        name: "Green Shed",
        initials: "GS",
        coupon: "SHED10",
        products: [("Watering can", "garden", 1_999), ("Plum jam", "food", 475)],
    },
];

impl Store {
    pub fn seeded() -> Self {
        let mut store = Self::default();
        for &(name, password, admin) in USERS {
            store.users.seed(|id| User {
                id,
                username: name.into(),
                password: password.into(),
                display_name: name.into(),
                email: Some(format!("{name}@market.invalid")),
                newsletter: false,
                admin,
            });
        }
        for stall in &STALLS {
            store.open(stall);
        }
        store
    }

    /// Restores the seed data. The seed users stay logged in; the others' ids will be given out again.
    pub fn reset(&mut self) {
        let mut sessions = std::mem::take(&mut self.sessions);
        sessions.retain(|session| self.users.is_seed(session.user_id));
        *self = Self { sessions, ..Self::seeded() };
    }

    fn open(&mut self, stall: &Stall) {
        let seller_id = stall.seller_id;
        let shop_id = self.shops.seed(|id| Shop {
            id,
            owner_id: seller_id,
            name: stall.name.into(),
            initials: stall.initials.into(),
            description: "Ships within a week.".into(),
        });
        self.coupons.seed(|id| Coupon {
            id,
            code: stall.coupon.into(),
            issuer_id: seller_id,
            percent_off: 10,
            max_uses: 1_000,
            uses: 0,
        });
        for (name, category, price_cents) in stall.products {
            let product_id = self.products.seed(|id| Product {
                id,
                shop_id,
                seller_id,
                name: name.into(),
                category,
                price_cents,
                ..Product::default()
            });
            self.reviews.seed(|id| Review {
                id,
                product_id,
                author_id: stall.customer_id,
                rating: 4,
                text: "Just as described.".into(),
                deleted: false,
            });
            // These orders are closed, so the flaws in open orders need one that the tester placed.
            self.orders.seed(|id| Order {
                id,
                buyer_id: stall.customer_id,
                seller_id,
                product_id,
                product_name: name.into(),
                category,
                quantity: 1,
                total_cents: price_cents,
                status: "shipped",
                placed_on: "2024-03-18",
                ..Order::default()
            });
        }
    }
}
