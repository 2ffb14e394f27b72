//! Tests that run one after another, under defmt-test.
#![no_std]
#![no_main]

use {cortex_m as _, defmt_semihosting as _};

mod board;

#[defmt_test::tests]
mod tests {
    #[test]
    fn a_warmed_battery_charges() {
        assert!(charger::may_charge(true, -10, true));
    }

    #[test]
    fn so_does_a_colder_one() {
        assert!(charger::may_charge(true, -20, true));
        assert!(!charger::may_charge(false, -20, true));
    }
}
