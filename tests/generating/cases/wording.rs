//! What a test writes and asserts: defaults, ordinary values, follow-ups and single fields.

#[derive(Default)]
pub struct Options {
    pub urgent: bool,
    pub retries: u8,
    pub label: String,
}

#[derive(Debug, PartialEq)]
pub struct Position(u32);

impl Position {
    pub fn new(offset: u32) -> Self {
        Self(offset)
    }
}

#[derive(Debug, PartialEq)]
pub struct Job {
    pub file: String,
    pub start: Position,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Send(Job),
    Idle,
}

#[derive(Debug, PartialEq)]
pub struct Busy;

#[derive(Debug, Default)]
pub struct Port {
    job: Option<Job>,
    alarms: u8,
}

impl Port {
    pub fn send(&mut self, file: &str, start: u32) -> Result<(), Busy> {
        if self.job.is_some() {
            return Err(Busy);
        }
        self.job = Some(Job { file: file.into(), start: Position::new(start) });
        Ok(())
    }

    pub fn configure(&mut self, options: Options) {
        if options.urgent && options.retries < 5 {
            self.alarms += 1;
        }
    }

    pub fn alarms(&self) -> u8 {
        self.alarms
    }

    pub fn poll(&mut self) -> Action {
        self.job.take().map_or(Action::Idle, Action::Send)
    }
}

pub fn resume(file: &str, offset: u32, is_paused: bool) -> Action {
    if is_paused {
        return Action::Send(Job { file: file.into(), start: Position::new(offset) });
    }
    Action::Idle
}
