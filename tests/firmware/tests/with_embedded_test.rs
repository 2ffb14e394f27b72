//! Tests that each start from a reset, under embedded-test.
#![no_std]
#![no_main]

mod board;

#[embedded_test::tests]
mod tests {
    #[test]
    fn a_short_circuit_trips() {
        assert!(charger::must_trip(false, true));
    }

    #[test]
    fn a_small_current_is_kept() {
        assert_eq!(charger::limited(20), 20);
    }
}
