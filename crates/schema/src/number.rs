//! Numeric bounds, and plain, nearby and extreme numbers within them.

use rand::RngExt;
use serde_json::{Map, Number, Value};

use crate::Rng;
use crate::dice::Dice;
use crate::format::Quantity;

const LOWEST: i128 = i64::MIN as i128;
const HIGHEST: i128 = u64::MAX as i128;
/// Multiples of a fractional step keep few enough digits to survive as a float.
const MOST_STEPS: f64 = 1e11;

/// All bounds are inclusive. Whole numbers have their own, as a float cannot hold every 64-bit one.
#[derive(Clone, Debug)]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
    pub whole_low: i128,
    pub whole_high: i128,
    /// The bounds as the schema states them, inclusive or not.
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub step: Option<f64>,
    /// The greatest magnitude worth sending.
    largest: f64,
}

/// The whole numbers that a format such as `int32` can hold.
pub(crate) fn width(format: &str) -> Option<(i128, i128)> {
    let bits = |digits: &str| digits.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits));
    match format.strip_prefix("uint") {
        Some(digits) => bits(digits).map(|bits: u32| (0, (1 << bits) - 1)),
        None => bits(format.strip_prefix("int")?).map(|n| (-(1 << (n - 1)), (1 << (n - 1)) - 1)),
    }
}

/// A JSON number, if one holds the value exactly.
pub(crate) fn whole(value: i128) -> Option<Value> {
    Number::from_i128(value).map(Value::Number)
}

/// A JSON number that is written without a fraction where it has none.
pub(crate) fn real(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 { (value as i64).into() } else { value.into() }
}

impl Range {
    pub fn read(keywords: &Map<String, Value>, format: Option<&str>) -> Self {
        let (whole_low, whole_high) = format.and_then(width).unwrap_or((i128::MIN, i128::MAX));
        let mut range = Self {
            low: f64::MIN,
            high: f64::MAX,
            whole_low,
            whole_high,
            minimum: None,
            maximum: None,
            step: keywords.get("multipleOf").and_then(Value::as_f64).filter(|step| *step > 0.0),
            largest: if format == Some("float") { 3.4e38 } else { f64::MAX },
        };
        let bound = |keyword| {
            let number = keywords.get(keyword)?.as_number()?;
            let float = number.as_f64()?;
            let exact = number.as_i128();
            Some((
                float,
                exact.unwrap_or(float.floor() as i128),
                exact.unwrap_or(float.ceil() as i128),
            ))
        };
        for (keyword, open) in [("minimum", false), ("exclusiveMinimum", true)] {
            let Some((float, floor, ceiling)) = bound(keyword) else { continue };
            range.low = range.low.max(if open { float.next_up() } else { float });
            let least = if open { floor.saturating_add(1) } else { ceiling };
            range.whole_low = range.whole_low.max(least);
            range.minimum = either(range.minimum, Some(float), f64::max);
        }
        for (keyword, open) in [("maximum", false), ("exclusiveMaximum", true)] {
            let Some((float, floor, ceiling)) = bound(keyword) else { continue };
            range.high = range.high.min(if open { float.next_down() } else { float });
            let most = if open { ceiling.saturating_sub(1) } else { floor };
            range.whole_high = range.whole_high.min(most);
            range.maximum = either(range.maximum, Some(float), f64::min);
        }
        range
    }

    pub fn meet(&mut self, other: &Self) {
        self.low = self.low.max(other.low);
        self.high = self.high.min(other.high);
        self.whole_low = self.whole_low.max(other.whole_low);
        self.whole_high = self.whole_high.min(other.whole_high);
        self.minimum = either(self.minimum, other.minimum, f64::max);
        self.maximum = either(self.maximum, other.maximum, f64::min);
        self.step = either(self.step, other.step, common_multiple);
        self.largest = self.largest.min(other.largest);
    }

    pub fn is_stated(&self) -> bool {
        self.minimum.or(self.maximum).or(self.step).is_some()
    }

    pub fn contains(&self, number: &Number) -> bool {
        let float = number.as_f64().unwrap_or_default();
        let bounded = match number.as_i128() {
            Some(exact) => self.whole_low <= exact && exact <= self.whole_high,
            None => self.low <= float && float <= self.high,
        };
        bounded
            && self.step.is_none_or(|step| match number.as_i128() {
                Some(exact) => exact % self.whole_step() == 0,
                None => {
                    let count = float / step;
                    (count - count.round()).abs() <= count.abs() * 1e-15
                }
            })
    }

    /// The distance between whole numbers of the range; at least 1.
    pub fn whole_step(&self) -> i128 {
        self.step.map_or(1, |step| (common_multiple(step, 1.0) as i128).max(1))
    }

    /// The first and last whole number of the range, counted in steps. They cross if there is none.
    pub fn whole_steps(&self) -> (i128, i128) {
        let step = self.whole_step();
        let low = self.whole_low.clamp(LOWEST, HIGHEST + 1);
        // Only a schema that asks for it gets numbers past the signed 64 bits.
        let signed = self.whole_high == i128::MAX && low <= i64::MAX.into();
        let high =
            if signed { i64::MAX.into() } else { self.whole_high.clamp(LOWEST - 1, HIGHEST) };
        (-(-low).div_euclid(step), high.div_euclid(step))
    }

    /// The whole number of the range nearest to `wanted`.
    pub fn nearest_whole(&self, wanted: i128) -> Value {
        let ((first, last), step) = (self.whole_steps(), self.whole_step());
        let value = (wanted / step).min(last).max(first).saturating_mul(step);
        whole(value).unwrap_or_else(|| real(if value > 0 { self.low } else { self.high }))
    }

    /// The number of the range nearest to `wanted`.
    pub fn nearest(&self, wanted: f64) -> Value {
        let value = wanted.clamp(-self.largest, self.largest).min(self.high).max(self.low);
        let Some(step) = self.step else { return real(value) };
        let count = (value / step).round().clamp(-MOST_STEPS, MOST_STEPS);
        let multiples = [count, count + 1.0, count - 1.0].map(|n| round(n * step, decimals(step)));
        match multiples.into_iter().find(|value| self.low <= *value && *value <= self.high) {
            Some(multiple) => real(multiple),
            None => self.nearest_whole(value as i128),
        }
    }

    /// A number that a server is likely to accept. `wide` spreads it further, for when many must differ.
    pub fn plain(
        &self,
        fraction: bool,
        quantity: Option<Quantity>,
        wide: bool,
        rng: &mut Rng,
    ) -> Value {
        let usual = match quantity {
            _ if wide => (-10_000, 10_000),
            Some(quantity) => quantity.usual(),
            None => (1, rng.one_of([5, 10, 10, 100, 100, 1000])),
        };
        if fraction {
            let (low, high) = (usual.0 as f64, usual.1 as f64);
            let (low, high) = match high - low {
                reach if self.low >= high => (self.low, self.high.min(self.low + reach)),
                reach if self.high <= low => (self.low.max(self.high - reach), self.high),
                _ => (low.max(self.low), high.min(self.high)),
            };
            let value = low + (high - low) * rng.random::<f64>();
            let mut short = [2, 4, 8].into_iter().map(|places| round(value, places));
            return self
                .nearest(short.find(|n| self.low <= *n && *n <= self.high).unwrap_or(value));
        }
        let ((first, last), step) = (self.whole_steps(), self.whole_step());
        let (low, high) = if step > 1 { (usual.0.min(1), usual.1.min(1000)) } else { usual };
        let (low, high) = match high - low {
            // Every value of a short range is likely to mean something.
            _ if last - first <= 10 && quantity.is_none() => (first, last),
            reach if first > high => (first, last.min(first + reach)),
            reach if last < low => (first.max(last - reach), last),
            _ => (low.max(first), high.min(last)),
        };
        self.nearest_whole(rng.integer(low, high).saturating_mul(step))
    }

    pub fn edge(&self, fraction: bool, rng: &mut Rng) -> Value {
        if fraction && rng.chance(0.6) {
            let magnitude = rng.one_of([f64::MAX, 1e308, 3.5e38, 1e19, 0.1 + 0.2, 1e-7, 5e-324]);
            return self.nearest(magnitude * rng.one_of([1.0, 1.0, -1.0]));
        }
        let power = 1i128 << rng.one_of([7, 8, 15, 16, 31, 31, 31, 32, 53, 63]);
        let wanted =
            rng.one_of([0, 0, -1, -1, 1, LOWEST, HIGHEST, power, power - 1, -power, -power - 1]);
        if fraction { self.nearest(wanted as f64) } else { self.nearest_whole(wanted) }
    }

    /// A number a power of two away; the powers shrink as `focus` goes from 0 to 1.
    pub fn near(&self, number: &Number, fraction: bool, focus: f64, rng: &mut Rng) -> Value {
        let (first, last) = self.whole_steps();
        let most = ((29.0 - 21.0 * focus) as u32).min((last - first).max(1).ilog2());
        let jump = 1i128 << rng.between(0, most as usize);
        let float = number.as_f64().unwrap_or_default();
        if !fraction {
            let jump = (jump * rng.one_of([1, -1])).saturating_mul(self.whole_step());
            let current = number.as_i128().unwrap_or(float as i128);
            return self.nearest_whole(current.saturating_add(jump));
        }
        // Twelve uniform numbers add up to nearly a standard Gaussian.
        let gaussian = (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
        let unit = self.step.unwrap_or(((self.high - self.low) / 4.0).min(1.0));
        self.nearest(match rng.between(0, 2) {
            0 => float + gaussian * unit,
            1 => float + gaussian * unit * jump as f64,
            _ => round(float, rng.between(0, 14)),
        })
    }
}

fn either(a: Option<f64>, b: Option<f64>, both: fn(f64, f64) -> f64) -> Option<f64> {
    a.zip(b).map(|(a, b)| both(a, b)).or(a).or(b)
}

/// The float nearest to the value as written with so many decimals.
pub(crate) fn round(value: f64, places: usize) -> f64 {
    let scale = 10f64.powi(places as i32);
    if (value * scale).abs() < 9e15 { (value * scale).round() / scale } else { value }
}

pub(crate) fn decimals(value: f64) -> usize {
    (0..18).find(|places| round(value, *places) == value).unwrap_or(18)
}

/// The least common multiple of two positive decimal numbers.
fn common_multiple(a: f64, b: f64) -> f64 {
    let scale = 10f64.powi(decimals(a).max(decimals(b)) as i32);
    let (first, second) = ((a * scale).round() as u128, (b * scale).round() as u128);
    let (mut divisor, mut rest) = (first, second);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    match first.checked_div(divisor).and_then(|part| part.checked_mul(second)) {
        Some(multiple) if multiple > 0 => multiple as f64 / scale,
        _ => a.max(b),
    }
}
