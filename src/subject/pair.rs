//! Two implementations as one subject, so that the judge can compare their reads.

use super::{Script, Subject, SubjectError, Transcript};

pub struct Pair {
    pub first: Box<dyn Subject>,
    pub second: Box<dyn Subject>,
}

impl Subject for Pair {
    fn run(&mut self, script: &Script) -> Result<Transcript, SubjectError> {
        let mut transcript = self.first.run(script)?;
        if transcript.breakdown.is_some() {
            return Ok(transcript);
        }
        let second = self.second.run(script)?;
        transcript.readings.truncate(second.readings.len());
        for (reading, rival) in transcript.readings.iter_mut().zip(second.readings) {
            reading.rival = Some(Box::new(rival.value));
        }
        transcript.breakdown = second.breakdown.map(|mut breakdown| {
            breakdown.cause += ", from the --against adapter";
            breakdown
        });
        Ok(transcript)
    }
}
