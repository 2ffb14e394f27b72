//! Running a future without an executor.

/// Runs a future that waits for nothing but itself.
pub fn block_on<F: std::future::Future>(future: F) -> F::Output {
    struct Unheeded;
    impl std::task::Wake for Unheeded {
        fn wake(self: std::sync::Arc<Self>) {}
    }
    let waker = std::sync::Arc::new(Unheeded).into();
    let mut future = std::pin::pin!(future);
    for _ in 0..100 {
        let mut context = std::task::Context::from_waker(&waker);
        if let std::task::Poll::Ready(output) = future.as_mut().poll(&mut context) {
            return output;
        }
    }
    panic!("the future is still waiting")
}
