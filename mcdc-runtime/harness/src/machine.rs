//! Evaluates a tree of calls on a stack of values whose types only the operations know.
//!
//! A borrow is given the lifetime `'static`, since one stack must hold every type. The shape of the
//! tree keeps that safe: each value has one user, and what was borrowed is dropped last, in reverse
//! order. A case that the borrow checker would still refuse is caught when it is compiled as a
//! test.
//!
//! The generic methods are compiled for each type that the harness uses. So they leave what they can
//! to other methods, and are not inlined into the operations.
#![allow(unsafe_code)]

use crate::cast::{cast_mut, mismatch};
use crate::inspect::Inspectors;
use crate::progress::ProgressPage;
use crate::protocol::ObservedValue;
use crate::recorder::Recorder;
use crate::{accesses, Call, Float, Value};
use std::any::Any;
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
        *self.start.get_or_insert_with(|| accesses::noting(false, Instant::now))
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

    #[inline(never)]
    pub fn take<T: 'static>(&mut self) -> T {
        // SAFETY: it is a leaked box, which has been checked to hold a `T`.
        *unsafe { Box::from_raw(cast_mut(self.pop())) }
    }

    #[inline(never)]
    pub fn give<T: 'static>(&mut self, value: T) {
        self.push(Box::new(value));
    }

    fn pop(&mut self) -> &'static mut dyn Any {
        Box::leak(self.stack.pop().unwrap_or_else(|| mismatch("value")))
    }

    fn push(&mut self, value: Box<dyn Any>) {
        self.stack.push(value);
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
        let mut items = Vec::with_capacity(self.arguments);
        for _ in 0..self.arguments {
            items.push(self.take());
        }
        items.reverse();
        items
    }

    /// Borrows the next argument, which is kept alive to the end of the trial.
    pub fn lend<T: 'static>(&mut self, mutably: bool) -> &'static mut T {
        cast_mut(self.lend_any(mutably))
    }

    fn lend_any(&mut self, mutably: bool) -> &'static mut dyn Any {
        let value: *mut dyn Any = self.pop();
        self.lent.push((value, mutably));
        // SAFETY: the box outlives its one user: see the top of this file.
        unsafe { &mut *value }
    }

    /// A first argument of type `&mut T`, which in a step is the value that it is applied to.
    #[inline(never)]
    pub fn receiver_mut<T: 'static>(&mut self) -> &'static mut T {
        match self.take_receiver() {
            Some(receiver) => cast_mut(receiver),
            None => self.take(),
        }
    }

    /// As [`Self::receiver_mut`], for `&T`.
    #[inline(never)]
    pub fn receiver<T: 'static>(&mut self) -> &'static T {
        match self.take_receiver() {
            Some(receiver) => cast_mut::<T>(receiver),
            None => self.take(),
        }
    }

    fn take_receiver(&mut self) -> Option<&'static mut dyn Any> {
        // SAFETY: it points into a box that outlives its one user: see the top of this file.
        self.receiver.take().map(|receiver| unsafe { &mut *receiver })
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        while self.stack.pop().is_some() {}
        while let Some((value, _)) = self.lent.pop() {
            // SAFETY: it is a leaked box, and all that could borrow it has been dropped.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}
