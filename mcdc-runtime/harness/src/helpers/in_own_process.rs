//! Running a test where no other test shares its statics.

/// Runs a test's body in a process of its own, where no other test sees or changes its statics.
pub fn in_own_process<F: FnOnce()>(body: F) {
    // The type of the body is named `crate::module::test::{{closure}}`.
    let path = std::any::type_name::<F>().trim_end_matches("::{{closure}}");
    let test = path.split_once("::").map_or(path, |(_, test)| test);
    let receipt = format!("the body of {} has run", test);
    if std::env::var("TEST_IN_OWN_PROCESS").as_deref() == Ok(test) {
        body();
        return std::println!("{}", receipt);
    }
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args([test, "--exact", "--include-ignored", "--nocapture"])
        .env("TEST_IN_OWN_PROCESS", test)
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&child.stderr);
    assert!(child.status.success(), "{}\n{}", child.status, errors);
    let has_run = String::from_utf8_lossy(&child.stdout).contains(&receipt);
    assert!(has_run, "there is no test {} to run", test);
}
