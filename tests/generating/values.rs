//! Arguments that no literal gives: constants, other crates' values, futures and stand-ins.

use super::assert_holds;
use super::reach::closed;
use crate::project::Project;

#[test]
fn constants_constructors_futures_and_objects_close_every_gap() {
    let project = Project::fixture("values");
    if project.cargo(&["fetch"]).code != 0 {
        return crate::project::skip("values of `bitflags!`, which needs the registry");
    }
    let source = closed(&project);
    for code in [
        "is_about_to_go(AMBER)",
        "is_unsafe(Access::empty())",
        "lock::Guarded::new(lock::Level::FULL)",
        "lock::Label::named(String::from(\"spare\"))",
        "is_high(std::future::ready(70",
        "is_late(Box::pin(std::future::ready(10)))",
        "either_answers(async move |a| ask(a).await)",
        "at_once(PendingOnce::new(",
        "Box::new(self.clone())",
        "needs_checksum::<ChipStandIn<",
    ] {
        assert_holds(&source, code);
    }
    assert_eq!(source.matches("struct ChipStandIn<").count(), 1);
}
