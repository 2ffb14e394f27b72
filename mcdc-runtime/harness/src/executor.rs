//! Awaits the futures that the code under test returns, and gives up on one that keeps waiting.

use crate::accesses;
use crate::recorder::Recorder;
use std::cell::RefCell;
use std::future::Future;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::{panic, pin::pin};

/// This is fewer than the `block_on` of a generated test allows, so what finishes here does there.
const POLLS: u32 = 64;

type PollFn<'a> = &'a mut dyn FnMut(&mut Context<'_>) -> Poll<()>;
type BlockOn = Box<dyn Fn(PollFn<'_>)>;

thread_local! {
    static RUNTIME: RefCell<Option<BlockOn>> = const { RefCell::new(None) };
}

/// The payload with which a trial is abandoned.
pub(crate) struct StillWaiting;

struct NoopWaker;

impl Wake for NoopWaker {
    fn wake(self: Arc<Self>) {}
}

/// Makes [`awaited`] use `block_on`, which is that of the runtime in the project's own tests.
pub fn await_with(block_on: impl Fn(PollFn<'_>) + 'static) {
    RUNTIME.set(Some(Box::new(block_on)));
}

pub fn awaited<F: Future>(future: F) -> F::Output {
    let (mut future, mut output) = (pin!(future), None);
    RUNTIME.with_borrow(|runtime| {
        // A runtime has timers, so only the clock can tell whether a future waits for ever.
        let has_extra_fuel =
            runtime.is_some() && Recorder::with(|it| it.has_extra_fuel()) == Some(true);
        let mut polls = 0..if has_extra_fuel { u32::MAX } else { POLLS };
        let mut task = |context: &mut Context<'_>| {
            if let Poll::Ready(value) = accesses::noting(true, || future.as_mut().poll(context)) {
                output = Some(value);
            } else if polls.next().is_some() {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            Poll::Ready(())
        };
        match runtime {
            Some(block_on) => accesses::noting(false, || block_on(&mut task)),
            None => {
                let waker = Arc::new(NoopWaker).into();
                while task(&mut Context::from_waker(&waker)).is_pending() {}
            }
        }
    });
    output.unwrap_or_else(|| panic::resume_unwind(Box::new(StillWaiting)))
}
