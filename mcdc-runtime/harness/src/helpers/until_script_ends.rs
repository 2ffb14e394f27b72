//! Running a task that never returns.

/// Runs a task that never returns, up to the call at which a stand-in's script ends.
pub fn until_script_ends<T>(task: impl FnOnce() -> T) {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(task)) {
        Ok(_) => panic!("the task returned before its script ended"),
        Err(cause) if cause.downcast_ref() == Some(&"the script has ended") => {}
        Err(cause) => std::panic::resume_unwind(cause),
    }
}
