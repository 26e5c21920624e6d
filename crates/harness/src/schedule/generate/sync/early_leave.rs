//! A client writes, and leaves before the server can have heard of it. That loses the write, which
//! is a fault only if the app has already told its user that it is saved.

use super::time::{CONNECTING, WHILE};
use super::{Pool, SyncBuilder};
use crate::schedule::generate::builder::Input;
use crate::schedule::{Fault, Schedule, Step};
use crate::spec::Bias;

pub fn build(input: Input) -> Option<Schedule> {
    let joins = input.workload.faults.contains(&Fault::Join);
    let is_online = input.serial.is_multiple_of(2);
    let mut builder = SyncBuilder::for_cluster(input, &[3], Pool::Small).filter(|_| joins)?;
    let hub = builder.state.cluster.hub()?;
    let [writer, newcomer] = builder.state.cluster.peers(hub).collect::<Vec<_>>()[..] else {
        return None;
    };
    if is_online {
        builder.link_up_at_once([hub, writer]);
        builder.flow(CONNECTING);
    }
    builder.actor = writer;
    builder.write(Bias::Creating);
    if !is_online {
        builder.flow(WHILE);
    }
    builder.steps.push(Step::Leave { replica: writer });
    builder.steps.push(Step::Join { replica: newcomer });
    builder.settle();
    let reads = builder.draw_reads();
    Some(builder.finish(reads))
}
