//! An automatic brake. Its tests run every line, and still leave gaps.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Road {
    Dry,
    Wet,
    Icy,
}

pub fn engage(armed: bool, speed: u16, wet: bool) -> bool {
    armed && (speed > 80 || wet)
}

/// The braking force, in percent.
pub fn force(road: Road, distance: Option<u16>) -> Option<u8> {
    let distance = distance?;
    Some(match road {
        Road::Wet | Road::Icy if distance > 20 => 40,
        _ => 100,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle() {
        assert!(!engage(false, 0, false));
    }

    #[test]
    fn fast() {
        assert!(engage(true, 120, false));
    }

    #[test]
    fn slow() {
        assert!(!engage(true, 30, false));
    }

    #[test]
    fn gentle_when_wet() {
        assert_eq!(force(Road::Wet, Some(50)), Some(40));
        assert_eq!(force(Road::Dry, Some(50)), Some(100));
        assert_eq!(force(Road::Dry, None), None);
    }
}
