//! Running a test where no other test shares its statics.

/// Runs a test's body in a process of its own, where no other test sees or changes its statics.
pub fn in_own_process<F: FnOnce()>(body: F) {
    // The type of the body is named `crate::module::test::{{closure}}`.
    let name = std::any::type_name::<F>().rsplit("::").nth(1).unwrap();
    let test = format!("{}::{}", module_path!().split_once("::").unwrap().1, name);
    let receipt = format!("the body of {} has returned", test);
    if std::env::var("TEST_IN_OWN_PROCESS").as_ref() == Ok(&test) {
        body();
        return std::println!("{}", receipt);
    }
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args([test.as_str(), "--exact", "--include-ignored", "--nocapture"])
        .env("TEST_IN_OWN_PROCESS", &test)
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&child.stderr);
    if !child.status.success() {
        // A panic with a message could be taken for the one that a test expects.
        std::eprintln!("{}{}", errors, child.status);
        std::panic::resume_unwind(Box::new(child.status));
    }
    let has_returned = String::from_utf8_lossy(&child.stdout).contains(&receipt);
    assert!(has_returned, "the body did not run to its end\n{}", errors);
}
