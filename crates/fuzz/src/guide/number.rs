//! Numbers as the app sees them: exact while whole, whether a request has them as numbers or as text.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Number(number) => {
                number.as_i128().map(Self::Whole).or_else(|| number.as_f64().map(Self::Real))
            }
            Value::String(text) if text.len() <= 30 => {
                let real = || text.parse().ok().filter(|own: &f64| own.is_finite()).map(Self::Real);
                text.parse().ok().map(Self::Whole).or_else(real)
            }
            _ => None,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    /// Exact for whole numbers that are near each other, however large.
    pub fn minus(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Whole(one), Self::Whole(other)) => one.saturating_sub(other) as f64,
            _ => self.real() - other.real(),
        }
    }

    /// Equal, or as near as a trip through a 32-bit float leaves them.
    pub fn is(self, other: Self) -> bool {
        let is_whole = matches!((self, other), (Self::Whole(_), Self::Whole(_)));
        self.minus(other).abs() <= if is_whole { 0.0 } else { self.real().abs() * 1e-7 }
    }

    /// With `whole`, the step is rounded.
    pub fn plus(self, step: f64, whole: bool) -> Self {
        match self {
            Self::Whole(own) if whole || (step.fract() == 0.0 && step.abs() < 1e15) => {
                Self::Whole(own.saturating_add(step.round() as i128))
            }
            _ if whole => Self::Whole((self.real() + step).round() as i128),
            _ => Self::Real(self.real() + step),
        }
    }

    /// As text if the value that it replaces is text.
    pub fn like(self, old: &Value) -> Value {
        let value = match self {
            Self::Whole(whole) => Value::from(whole.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            Self::Real(real) if real.is_nan() => 0.into(),
            Self::Real(real) => real.clamp(f64::MIN, f64::MAX).into(),
        };
        if old.is_string() { value.to_string().into() } else { value }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn large_whole_numbers_stay_exact_and_text_stays_text() {
        let large = Number::of(&json!("9007199254740993")).unwrap();
        assert_eq!(large.plus(1.0, true).minus(large), 1.0);
        assert_eq!(large.plus(-2.0, false).like(&json!("")), json!("9007199254740991"));
        assert_eq!(large.plus(1e300, true).like(&json!(0)), json!(i64::MAX));
        assert_eq!(Number::of(&json!("NaN")), None);
    }
}
