//! The same checks for every machine. They never charge a cold battery that is being warmed.

use charger::*;

pub fn run() {
    assert!(!may_charge(false, 20, false));
    assert!(!may_charge(true, -1, false));
    assert!(may_charge(true, 0, false));

    assert_eq!(request(b""), None);
    assert_eq!(request(b"S"), Some(Request::Stop));
    assert_eq!(request(b"S!"), None);
    assert_eq!(request(b"C"), None);
    assert_eq!(request(b"C\x05"), Some(Request::Charge { milliamps: 50 }));
    assert_eq!(request(b"C\xff"), Some(Request::Charge { milliamps: 1500 }));
    assert_eq!(request(b"?"), None);

    #[cfg(target_os = "none")]
    assert!(must_trip(true, false) && !must_trip(false, false));
}
