//! A future for code that polls by hand, and so has a case for one that is not ready.

/// Is pending when it is first polled, and ready the next time.
pub struct PendingOnce<T> {
    was_polled: bool,
    output: std::future::Ready<T>,
}

impl<T> PendingOnce<T> {
    pub fn new(output: T) -> Self {
        Self { was_polled: false, output: std::future::ready(output) }
    }
}

impl<T> std::future::Future for PendingOnce<T> {
    type Output = T;

    fn poll(
        mut self: std::pin::Pin<&mut Self>,
        context: &mut std::task::Context<'_>,
    ) -> std::task::Poll<T> {
        if std::mem::replace(&mut self.was_polled, true) {
            return std::future::Future::poll(std::pin::Pin::new(&mut self.output), context);
        }
        context.waker().wake_by_ref();
        std::task::Poll::Pending
    }
}
