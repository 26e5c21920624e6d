//! The generators. Each turns a seed into schedules, from a profile and a workload alone.

mod absence;
mod hostile;
mod idle;
mod ids;
mod mixed;
mod scale;
mod steered;
mod stock;
mod sync;
mod tidy;
mod upgrades;

pub use hostile::hostile;
pub use idle::idle;
pub use stock::Stock;
pub use sync::sync_schedules;
pub use tidy::{ensemble, tidy};
