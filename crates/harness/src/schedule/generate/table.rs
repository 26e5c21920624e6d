//! What a seed gives. Most faults need only a few steps, so short schedules come first.

use super::plan::Subjects::{
    Apps, Authorities, Editors, GapTolerant, Gossip, Servers, Stores, SyncApps, SyncLayers, Timed,
    With,
};
use super::plan::{Family, Plan};
use super::sync::Pool;
use super::sync::authority::{away, late, outbox, overlap, retry, silence};
use super::{cursors, gossip, sync};
use crate::spec::Feature::{Cursors, Scalars, Undo};

#[rustfmt::skip]
pub static PLANS: &[Plan] = &[
    // These two lead, since a state that doubles at each merge would never finish the others.
    Plan {
        label: "idle", family: Family::Idle,
        purpose: "40 rounds that bring nothing new, to find a state that doubles",
        counts: &[(Gossip, &[1, 1, 1, 0])],
        stream: 0, build: gossip::idle::short,
    },
    Plan {
        label: "long-idle", family: Family::Idle,
        purpose: "up to 1,280 such rounds, to find a state that grows steadily",
        counts: &[(Gossip, &[0, 0, 0, 1])],
        stream: 0, build: gossip::idle::long,
    },
    Plan {
        label: "tiny", family: Family::Small,
        purpose: "three or four writers make about ten updates of two or three elements",
        counts: &[(Apps, &[24]), (Editors, &[72]), (Gossip, &[32])],
        stream: 4000, build: gossip::small::tiny,
    },
    Plan {
        label: "solo", family: Family::Small,
        purpose: "one replica makes 6 to 19 updates before any merge, in each order of its actions",
        counts: &[(Apps, &[48]), (Editors, &[16]), (Gossip, &[8])],
        stream: 5000, build: gossip::small::solo,
    },
    Plan {
        label: "short", family: Family::Random,
        purpose: "about 16 random updates and faults, on up to 3 elements",
        counts: &[(Gossip, &[24])],
        stream: 1, build: gossip::random::short,
    },
    Plan {
        label: "undo", family: Family::Random,
        purpose: "runs of edits, undos and redos, by one replica alone or by several in turn",
        counts: &[(With(Undo, &Gossip), &[48])],
        stream: 5000, build: gossip::random::undo::scenes,
    },
    Plan {
        label: "undo-mixed", family: Family::Random,
        purpose: "about 36 random updates, undos, redos and faults",
        counts: &[(With(Undo, &Gossip), &[4])],
        stream: 5100, build: gossip::random::undo::mixed,
    },
    Plan {
        label: "undo-deep", family: Family::Random,
        purpose: "100 steps or a large paste are undone and redone, to find a stack that holds less",
        counts: &[(With(Undo, &Gossip), &[1])],
        stream: 5200, build: gossip::random::undo::deep,
    },
    Plan {
        label: "cursors", family: Family::Random,
        purpose: "cursors are made and located among about 16 random updates and faults",
        counts: &[(With(Cursors, &Gossip), &[8])],
        stream: 5300, build: |input| cursors::added_to(input, gossip::random::short),
    },
    Plan {
        label: "cursors-medium", family: Family::Random,
        purpose: "the same among about 48",
        counts: &[(With(Cursors, &Gossip), &[2])],
        stream: 5400, build: |input| cursors::added_to(input, gossip::random::medium),
    },
    Plan {
        label: "cursors-burst", family: Family::Random,
        purpose: "the same in a long text",
        counts: &[(With(Cursors, &Gossip), &[0, 1])],
        stream: 5500, build: |input| cursors::added_to(input, gossip::random::after_burst),
    },
    Plan {
        label: "cursors-undo", family: Family::Random,
        purpose: "the same among undos and redos",
        counts: &[(With(Cursors, &With(Undo, &Gossip)), &[4])],
        stream: 5600, build: |input| cursors::added_to(input, gossip::random::undo::scenes),
    },
    Plan {
        label: "rare-orders", family: Family::RareOrders,
        purpose: "a dozen updates reach eight new replicas, each in another order",
        counts: &[(Editors, &[8]), (GapTolerant, &[20]), (Gossip, &[8])],
        stream: 1000, build: gossip::rare_orders::build,
    },
    Plan {
        label: "medium", family: Family::Random,
        purpose: "about 48 random updates and faults, on up to 8 elements",
        counts: &[(Gossip, &[4])],
        stream: 29, build: gossip::random::medium,
    },
    // Bulk steps tell a fault of scale briefly, so these go before the long random schedules. An app
    // gets none: it may need a round of repairs for each update, and is allowed only a few rounds.
    Plan {
        label: "many-writers", family: Family::Scale,
        purpose: "33 to 80 concurrent writers, to find room for only so many",
        counts: &[(Apps, &[0]), (Editors, &[1, 0, 0, 0, 0, 0, 0, 0]), (Gossip, &[1])],
        stream: 2000, build: gossip::scale::many_writers,
    },
    Plan {
        label: "writer-chain", family: Family::Scale,
        purpose: "33 to 40 writers, each of which has heard from the one before",
        counts: &[(Apps, &[0]), (Editors, &[0, 1, 0, 0, 0, 0, 0, 0]), (Gossip, &[1])],
        stream: 2001, build: gossip::scale::writer_chain,
    },
    Plan {
        label: "many-items", family: Family::Scale,
        purpose: "about 600 items, nearly all then removed, to find pages and bounded tombstones",
        counts: &[(Apps, &[0]), (Editors, &[0, 0, 1, 0, 0, 0, 0, 0]), (Gossip, &[1])],
        stream: 2002, build: gossip::scale::many_items,
    },
    Plan {
        label: "many-early-deltas", family: Family::Scale,
        purpose: "600 to 1,200 deltas ahead of their cause, to find a bounded buffer",
        counts: &[(Apps, &[0]), (Editors, &[0, 0, 0, 1, 0, 0, 0, 0]), (Gossip, &[1])],
        stream: 2003, build: gossip::scale::many_early_deltas,
    },
    Plan {
        label: "many-updates", family: Family::Scale,
        purpose: "over 1,000 updates by one writer, to find a count that is packed or compared wrongly",
        counts: &[(Apps, &[0]), (Editors, &[0, 0, 0, 0, 1, 0, 0, 0]), (Gossip, &[1])],
        stream: 2004, build: gossip::scale::many_updates,
    },
    Plan {
        label: "long", family: Family::Random,
        purpose: "about 160 random updates and faults, on up to 25 elements",
        counts: &[(Editors, &[1, 0]), (Gossip, &[1])],
        stream: 35, build: gossip::random::long,
    },
    Plan {
        label: "burst", family: Family::Random,
        purpose: "hundreds of updates by one replica and then a short mix, to fill buffers",
        // It also draws most of the awkward values, so a subject that takes those gets it at each seed.
        counts: &[(Editors, &[1]), (With(Scalars, &Gossip), &[1]), (Gossip, &[1, 0])],
        stream: 36, build: gossip::random::after_burst,
    },
    Plan {
        label: "absence", family: Family::Random,
        purpose: "a replica misses 80 to 320 updates, and then catches up",
        counts: &[(Editors, &[0, 1]), (Gossip, &[1])],
        stream: u64::MAX, build: gossip::absence::build,
    },
    Plan {
        label: "tidy", family: Family::Tidy,
        purpose: "each replica updates alone, and then all exchange states in rounds",
        counts: &[(Gossip, &[1])],
        stream: 0, build: gossip::tidy::build,
    },
    Plan {
        label: "ensemble", family: Family::Ensemble,
        purpose: "a tidy trial of 5 replicas with 150 updates each",
        counts: &[(Gossip, &[1])],
        stream: 0, build: gossip::tidy::ensemble,
    },

    Plan {
        label: "authority-lost-answer", family: Family::Random,
        purpose: "clients write to one thing, the server's answer is lost, and the client tries again",
        counts: &[(Authorities, &[7])],
        stream: 1100, build: |input| retry::build(input, retry::Loss::OnTheWay),
    },
    Plan {
        label: "authority-crash", family: Family::Random,
        purpose: "the same, but the server or a client dies between two commits",
        counts: &[(Authorities, &[7])],
        stream: 1200, build: |input| retry::build(input, retry::Loss::InACrash),
    },
    Plan {
        label: "authority-overlap", family: Family::Random,
        purpose: "several requests are inside the server at once",
        counts: &[(Authorities, &[5])],
        stream: 1300, build: overlap::build,
    },
    Plan {
        label: "authority-late", family: Family::Random,
        purpose: "a request or an answer arrives after a newer one",
        counts: &[(Authorities, &[4])],
        stream: 1400, build: late::build,
    },
    Plan {
        label: "authority-minute-away", family: Family::Random,
        purpose: "a client is away for two minutes, while rows are deleted",
        counts: &[(Authorities, &[1])],
        stream: 1500, build: |input| away::build(input, 125_000),
    },
    Plan {
        label: "authority-minutes-away", family: Family::Random,
        purpose: "the same for ten minutes",
        counts: &[(Authorities, &[0, 1])],
        stream: 1501, build: |input| away::build(input, 610_000),
    },
    Plan {
        label: "authority-hour-away", family: Family::Random,
        purpose: "the same for an hour",
        counts: &[(Authorities, &[0, 0, 1, 0, 0, 0, 0])],
        stream: 1502, build: |input| away::build(input, 3_610_000),
    },
    Plan {
        label: "authority-silence", family: Family::Random,
        purpose: "nobody writes for ten minutes, between each two kinds of update",
        counts: &[(Authorities, &[1])],
        stream: 1600, build: silence::build,
    },
    Plan {
        label: "authority-long-push", family: Family::Scale,
        purpose: "a client pushes an outbox of 45 to 130 writes",
        counts: &[(Authorities, &[1, 0])],
        stream: 1700, build: outbox::build,
    },
    Plan {
        label: "sync-accident", family: Family::Random,
        purpose: "all are connected, and a break, crash or stall meets an update on its way",
        counts: &[(Authorities, &[4]), (Timed, &[8])],
        stream: 100, build: |input| sync::accident::build(input, Pool::Small),
    },
    Plan {
        label: "sync-accident-wide", family: Family::Random,
        purpose: "the same on many elements, so that no later update hides a lost one",
        counts: &[(Authorities, &[0]), (Timed, &[5])],
        stream: 200, build: |input| sync::accident::build(input, Pool::Large),
    },
    Plan {
        label: "sync-handover", family: Family::Random,
        purpose: "clients write and leave, the server may restart, and a fresh client comes",
        counts: &[(Authorities, &[0]), (Stores, &[5]), (Servers, &[1])],
        stream: 300, build: |input| sync::handover::build(input, Pool::Small),
    },
    Plan {
        label: "sync-handover-wide", family: Family::Random,
        purpose: "the same on many elements",
        counts: &[(Authorities, &[3]), (Stores, &[6]), (Servers, &[1])],
        stream: 400, build: |input| sync::handover::build(input, Pool::Large),
    },
    Plan {
        label: "sync-early-leave", family: Family::Random,
        purpose: "a client leaves before its write can have reached the server",
        counts: &[(Stores, &[2])],
        stream: 450, build: sync::early_leave::build,
    },
    Plan {
        label: "sync-interrupted", family: Family::Random,
        purpose: "an update gets part of the way to a neighbour, and then something fails",
        counts: &[(Timed, &[1]), (SyncLayers, &[10])],
        stream: 1, build: |input| sync::interrupted::build(input, Pool::Small),
    },
    Plan {
        label: "sync-interrupted-wide", family: Family::Random,
        purpose: "the same on many elements",
        counts: &[(Timed, &[1]), (SyncLayers, &[10])],
        stream: 11, build: |input| sync::interrupted::build(input, Pool::Large),
    },
    Plan {
        label: "sync-cut", family: Family::Random,
        purpose: "a break, crash or write comes after one of the first 12 messages of an exchange",
        counts: &[(Timed, &[2]), (SyncLayers, &[6])],
        stream: 500, build: |input| sync::cut::short(input, 1),
    },
    Plan {
        label: "sync-cuts", family: Family::Random,
        purpose: "six such exchanges in a row",
        counts: &[(Timed, &[1, 0]), (SyncLayers, &[2])],
        stream: 600, build: |input| sync::cut::short(input, 6),
    },
    Plan {
        label: "sync-solo", family: Family::Random,
        purpose: "one replica makes 6 to 19 updates before any arrives",
        counts: &[(SyncApps, &[4]), (Timed, &[1]), (SyncLayers, &[2])],
        stream: 700, build: sync::solo::build,
    },
    Plan {
        label: "sync-tiny", family: Family::Random,
        purpose: "about 4 random updates, deliveries, ticks and faults",
        counts: &[(Timed, &[1, 0]), (SyncLayers, &[4])],
        stream: 21, build: |input| sync::random::build(input, 4, Pool::Small),
    },
    Plan {
        label: "sync-tiny-wide", family: Family::Random,
        purpose: "the same on many elements",
        counts: &[(Timed, &[0, 1]), (SyncLayers, &[4])],
        stream: 25, build: |input| sync::random::build(input, 4, Pool::Large),
    },
    Plan {
        label: "sync-short", family: Family::Random,
        purpose: "about 12 such moves",
        counts: &[(Timed, &[1]), (SyncLayers, &[10])],
        stream: 29, build: |input| sync::random::build(input, 12, Pool::Small),
    },
    Plan {
        label: "sync-short-wide", family: Family::Random,
        purpose: "the same on many elements",
        counts: &[(Timed, &[1]), (SyncLayers, &[8])],
        stream: 39, build: |input| sync::random::build(input, 12, Pool::Large),
    },
    Plan {
        label: "sync-undo", family: Family::Random,
        purpose: "runs of edits, undos and redos",
        counts: &[(With(Undo, &Timed), &[8]), (With(Undo, &SyncLayers), &[24])],
        stream: 5000, build: sync::undo::build,
    },
    Plan {
        label: "sync-cursors", family: Family::Random,
        purpose: "cursors are made and located among about 12 random moves",
        counts: &[(With(Cursors, &Timed), &[3]), (With(Cursors, &SyncLayers), &[8])],
        stream: 5300, build: |input| cursors::added_to(input, |input| sync::random::build(input, 12, Pool::Medium)),
    },
    Plan {
        label: "sync-cursors-undo", family: Family::Random,
        purpose: "the same among undos and redos",
        counts: &[(With(Cursors, &With(Undo, &SyncLayers)), &[2])],
        stream: 5600, build: |input| cursors::added_to(input, sync::undo::build),
    },
    Plan {
        label: "sync-short-absence", family: Family::Random,
        purpose: "a replica is cut off, and misses up to 8 updates",
        counts: &[(Timed, &[2]), (SyncLayers, &[6])],
        stream: 47, build: |input| sync::absence::build(input, 8),
    },
    Plan {
        label: "sync-medium", family: Family::Random,
        purpose: "about 40 random moves",
        counts: &[(Timed, &[0, 1]), (SyncLayers, &[4])],
        stream: 53, build: |input| sync::random::build(input, 40, Pool::Medium),
    },
    Plan {
        label: "sync-medium-absence", family: Family::Random,
        purpose: "a replica misses up to 40 updates",
        counts: &[(Timed, &[1, 0]), (SyncLayers, &[2])],
        stream: 57, build: |input| sync::absence::build(input, 40),
    },
    Plan {
        label: "sync-pages", family: Family::Scale,
        purpose: "four exchanges of about 30 updates, each cut after one of its first 72 messages",
        counts: &[(Timed, &[1]), (SyncLayers, &[3])],
        stream: 800, build: sync::cut::pages,
    },
    Plan {
        label: "sync-backlog", family: Family::Scale,
        purpose: "an exchange of 75 to 235 updates is cut again and again, each time deeper",
        counts: &[(Timed, &[0, 1, 0, 0]), (SyncLayers, &[1])],
        stream: 900, build: sync::cut::backlog,
    },
    Plan {
        label: "sync-long-absence", family: Family::Random,
        purpose: "a replica misses up to 200 updates, to find a bounded log or page",
        counts: &[(Timed, &[0, 0, 1, 0, 0, 0, 0, 0]), (SyncLayers, &[1, 0])],
        stream: 59, build: |input| sync::absence::build(input, 200),
    },

    // These come last, so that a fault that one process shows too is told without the second.
    Plan {
        label: "two-processes", family: Family::TwoProcesses,
        purpose: "about 80 random updates and faults in two new processes, to find what replicas share by accident",
        counts: &[(Gossip, &[1])],
        stream: 3000, build: gossip::random::crowded,
    },
    Plan {
        label: "sync-two-processes", family: Family::TwoProcesses,
        purpose: "about 80 random moves in two new processes",
        counts: &[(SyncLayers, &[1])],
        stream: 3000, build: |input| sync::random::build(input, 80, Pool::Small),
    },
];
