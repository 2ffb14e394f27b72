//! A value for any trait. A crate gets only those methods that its tests use.

/// Implements traits by playing a script, and logs its calls. Its clones share both.
#[derive(Clone, Debug, Default)]
pub struct StandIn(std::sync::Arc<std::sync::Mutex<Script>>);

#[derive(Debug, Default)]
struct Script {
    replies: Vec<Box<dyn std::any::Any + Send>>,
    calls: Vec<String>,
}

impl StandIn {
    /// The next call that returns a `T` gives this one. With none left, a call gives the default.
    pub fn giving<T: Send + 'static>(self, reply: T) -> Self {
        self.0.lock().unwrap().replies.push(Box::new(reply));
        self
    }

    /// These bytes fill the buffers that it is lent. Zeros follow them.
    pub fn reading(self, bytes: &[u8]) -> Self {
        bytes.iter().fold(self, |this, &byte| this.giving(("read", byte)))
    }

    /// The call of this number, counted from 0, fails.
    pub fn failing_at<E: Send + 'static>(self, call: u8, error: E) -> Self {
        self.giving((usize::from(call), error))
    }

    /// The script ends after this many calls: the next one unwinds to the test.
    pub fn ending_after(self, calls: u8) -> Self {
        self.giving(("end", usize::from(calls)))
    }

    pub fn calls(&self) -> Vec<String> {
        self.0.lock().unwrap().calls.clone()
    }

    pub fn log(&self, call: String) -> usize {
        let number = self.0.lock().unwrap().calls.len();
        assert!(number < 500, "the calls do not end");
        let is_end = |end: &(&str, usize)| *end == ("end", number);
        if !std::thread::panicking() && self.take_reply(is_end).is_some() {
            std::panic::resume_unwind(Box::new("the script has ended"));
        }
        self.0.lock().unwrap().calls.push(call);
        number
    }

    pub fn attempt<E: 'static>(&self, call: String) -> std::result::Result<(), E> {
        let number = self.log(call);
        let failure = self.take_reply(|(at, _): &(usize, E)| *at == number);
        failure.map_or(Ok(()), |(_, error)| Err(error))
    }

    pub fn reply<T: 'static>(&self) -> Option<T> {
        self.take_reply(|_| true)
    }

    pub fn fill_buffer(&self, buffer: &mut [u8]) -> usize {
        let bytes: Vec<(&str, u8)> = buffer.iter().map_while(|_| self.reply()).collect();
        buffer.fill(0);
        buffer.iter_mut().zip(&bytes).for_each(|(place, (_, byte))| *place = *byte);
        bytes.len()
    }

    fn take_reply<T: 'static>(&self, is_due: impl Fn(&T) -> bool) -> Option<T> {
        let replies = &mut self.0.lock().unwrap().replies;
        let at = replies.iter().position(|reply| reply.downcast_ref().is_some_and(&is_due))?;
        replies.remove(at).downcast().ok().map(|reply| *reply)
    }
}
