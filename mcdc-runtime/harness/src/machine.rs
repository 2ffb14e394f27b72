//! Evaluates a tree of calls on a stack of values whose types only the operations know.
//!
//! A borrow is given the lifetime `'static`, since one stack must hold every type. The shape of the
//! tree keeps that safe: each value has one user, and what was borrowed is dropped last, in reverse
//! order. A case that the borrow checker would still refuse is caught when it is compiled as a
//! test.
#![allow(unsafe_code)]

use crate::inspect::Inspectors;
use crate::progress::ProgressPage;
use crate::protocol::ObservedValue;
use crate::recorder::Recorder;
use crate::{audit, Call, Float, Value};
use std::any::{type_name, Any};
use std::time::Instant;

/// Takes its arguments from the machine, the last first, and gives it one result.
pub type OperationFn = fn(&mut Machine);

/// An argument could not be made.
pub(crate) struct NoArgument;

pub struct Machine {
    operations: &'static [Option<OperationFn>],
    page: &'static ProgressPage,
    inspectors: Option<&'static Inspectors>,
    stack: Vec<Box<dyn Any>>,
    /// What is borrowed, and whether its last state is reported, as a mutable borrow's is.
    lent: Vec<(*mut dyn Any, bool)>,
    /// The receiver of the step that is about to be called.
    receiver: Option<*mut dyn Any>,
    /// Each gives the calls that a stand-in has logged.
    logs: Vec<Box<dyn Fn() -> Vec<String>>>,
    arguments: usize,
    is_failure: bool,
    start: Option<Instant>,
    pub(crate) results: Vec<ObservedValue>,
    pub(crate) failed_steps: u32,
}

impl Machine {
    /// The machine records the results of calls only if it has `inspectors`.
    pub(crate) fn new(
        operations: &'static [Option<OperationFn>],
        page: &'static ProgressPage,
        inspectors: Option<&'static Inspectors>,
    ) -> Self {
        Self {
            operations,
            page,
            inspectors,
            stack: Vec::with_capacity(8),
            lent: Vec::new(),
            receiver: None,
            logs: Vec::new(),
            arguments: 0,
            is_failure: false,
            start: None,
            results: Vec::new(),
            failed_steps: 0,
        }
    }

    /// Every instant in one trial is counted from this.
    pub fn start(&mut self) -> Instant {
        *self.start.get_or_insert_with(|| audit::noting(false, Instant::now))
    }

    /// Evaluates `call`, and returns whether its result was `None` or `Err`.
    pub(crate) fn run(&mut self, call: &Call) -> Result<bool, NoArgument> {
        let receiver = self.apply(call, None)?;
        let is_failure = self.is_failure;
        self.discard_result();
        call.steps.iter().try_for_each(|step| self.step(step, receiver.ok_or(NoArgument)?))?;
        if let Some(inspectors) = self.inspectors {
            for &(value, _) in self.lent.iter().filter(|(_, mutably)| *mutably) {
                // SAFETY: it is live until `self` is dropped, and the calls that used it are over.
                self.results.push(inspectors.observe(unsafe { &*value }));
            }
            let call =
                |text| ObservedValue { plain: Some(Value::Text(text)), ..ObservedValue::default() };
            let logs = self.logs.iter().map(|log| log().into_iter().map(call).collect());
            self.results
                .extend(logs.map(|parts| ObservedValue { parts, ..ObservedValue::default() }));
        }
        Ok(is_failure)
    }

    fn discard_result(&mut self) {
        if let (Some(result), Some(inspectors)) = (self.stack.pop(), self.inspectors) {
            self.results.push(inspectors.observe(&*result));
        }
    }

    fn call(&mut self, call: &Call) -> Result<(), NoArgument> {
        self.apply(call, None)?;
        let receiver = std::ptr::addr_of_mut!(**self.stack.last_mut().ok_or(NoArgument)?);
        call.steps.iter().try_for_each(|step| self.step(step, receiver))
    }

    /// A loop is reported as its first round is, but without the results that a later one changed.
    fn step(&mut self, step: &Call, receiver: *mut dyn Any) -> Result<(), NoArgument> {
        let start = self.results.len();
        self.round(step, receiver)?;
        if step.times <= 1 {
            return Ok(());
        }
        let (end, lent, logs) = (self.results.len(), self.lent.len(), self.logs.len());
        let was_repeating = Recorder::set_repeating(true);
        for _ in 1..step.times {
            self.round(step, receiver)?;
            let later = self.results.split_off(end);
            for (first, _) in self.results[start..].iter_mut().zip(later).filter(|(a, b)| *a != b) {
                *first = ObservedValue::default();
            }
        }
        Recorder::set_repeating(was_repeating);
        self.lent[lent..].iter_mut().for_each(|(_, is_reported)| *is_reported = false);
        self.logs.truncate(logs);
        Ok(())
    }

    fn round(&mut self, step: &Call, receiver: *mut dyn Any) -> Result<(), NoArgument> {
        self.apply(step, Some(receiver))?;
        self.failed_steps += u32::from(self.is_failure);
        self.discard_result();
        step.steps.iter().try_for_each(|next| self.step(next, receiver))
    }

    /// Evaluates `call` without its steps. If its first argument is a borrow, returns what that
    /// borrows.
    fn apply(
        &mut self,
        call: &Call,
        receiver: Option<*mut dyn Any>,
    ) -> Result<Option<*mut dyn Any>, NoArgument> {
        let (depth, mut borrowed) = (self.stack.len(), None);
        for (position, argument) in call.arguments.iter().enumerate() {
            self.evaluate(argument)?;
            if position == 0 {
                borrowed = self.lent.last().map(|(value, _)| *value);
            }
        }
        let operation = self.operations.get(call.operation as usize).copied().flatten();
        (self.receiver, self.arguments, self.is_failure) = (receiver, call.arguments.len(), false);
        self.page.enter(call.operation);
        operation.ok_or(NoArgument)?(self);
        if self.stack.len() != depth + 1 {
            return Err(NoArgument);
        }
        Ok(borrowed)
    }

    fn evaluate(&mut self, value: &Value) -> Result<(), NoArgument> {
        let boxed: Box<dyn Any> = match value {
            Value::Bool(value) => Box::new(*value),
            Value::Integer(kind, value) => kind.boxed(*value),
            Value::Float(Float::F32, value) => Box::new(*value as f32),
            Value::Float(Float::F64, value) => Box::new(*value),
            Value::Char(value) => Box::new(*value),
            Value::Text(text) => Box::new(text.clone()),
            Value::Bytes(bytes) => Box::new(bytes.clone()),
            Value::Call(call) => return self.call(call),
        };
        self.stack.push(boxed);
        Ok(())
    }

    pub fn take<T: 'static>(&mut self) -> T {
        match self.stack.pop().map(<Box<dyn Any>>::downcast) {
            Some(Ok(value)) => *value,
            _ => mismatch(type_name::<T>()),
        }
    }

    pub fn give<T: 'static>(&mut self, value: T) {
        self.stack.push(Box::new(value));
    }

    pub fn watch(&mut self, log: impl Fn() -> Vec<String> + 'static) {
        self.logs.push(Box::new(log));
    }

    /// Notes whether the result that is about to be given is `None` or `Err`.
    pub fn set_failure(&mut self, is_failure: bool) {
        self.is_failure = is_failure;
    }

    /// Takes all the arguments of the current call, for an operation that makes a list.
    pub fn take_all<T: 'static>(&mut self) -> Vec<T> {
        let mut items: Vec<T> = (0..self.arguments).map(|_| self.take()).collect();
        items.reverse();
        items
    }

    /// Borrows the next argument, which is kept alive to the end of the trial.
    pub fn lend<T: 'static>(&mut self, mutably: bool) -> &'static mut T {
        let value = self.stack.pop().map(Box::into_raw);
        self.lent.extend(value.map(|value| (value, mutably)));
        Self::borrow(value)
    }

    /// A first argument of type `&mut T`, which in a step is the value that it is applied to.
    pub fn receiver_mut<T: 'static>(&mut self) -> &'static mut T {
        if self.receiver.is_some() {
            Self::borrow(self.receiver.take())
        } else {
            self.take()
        }
    }

    /// As [`Self::receiver_mut`], for `&T`.
    pub fn receiver<T: 'static>(&mut self) -> &'static T {
        if self.receiver.is_some() {
            Self::borrow(self.receiver.take())
        } else {
            self.take()
        }
    }

    fn borrow<T: 'static>(value: Option<*mut dyn Any>) -> &'static mut T {
        // SAFETY: it points into a box that outlives its one user: see the top of this file.
        let value = value.and_then(|value| unsafe { &mut *value }.downcast_mut());
        value.unwrap_or_else(|| mismatch(type_name::<T>()))
    }
}

/// The search recognises this message, and does not blame the code under test for it.
fn mismatch(expected: &str) -> ! {
    panic!("{} {expected}", crate::protocol::MISMATCH)
}

impl Drop for Machine {
    fn drop(&mut self) {
        while self.stack.pop().is_some() {}
        while let Some((value, _)) = self.lent.pop() {
            // SAFETY: it came from `Box::into_raw`, and all that could borrow it has been dropped.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}
