//! The built-in subjects. This is the one place where their types are erased.

use std::io;

use crate::mutants::{
    LogSet, banks, boards, counters, editors, maps, peers, registers, sequences, sets, stable_sets,
    stores, trees, undo,
};
use crate::reference::bank::Bank;
use crate::reference::board::{Board, Kanban};
use crate::reference::editor::Editor;
use crate::reference::gossip::GossipSet;
use crate::reference::relay::RelaySet;
use crate::reference::sequence::{List, MovableList, RichText, Text};
use crate::reference::stable_set::StableSet;
use crate::reference::store::StoreSet;
use crate::reference::tree::Tree;
use crate::reference::undo_counter::UndoCounter;
use crate::reference::undo_text::UndoText;
use crdtkit_core::{LWWRegister, MVRegister, ORMap, ORSet, Orswot, PNCounter, Scalar};
use crdtkit_harness::campaign::suite::{Body, Role, Suite, Variant};
use crdtkit_harness::check::{Check, Need};
use crdtkit_harness::schedule::{Fault, Origin};
use crdtkit_harness::spec::{Profile, rules};
use crdtkit_harness::subject::serve::{serve_behaviour, serve_peer_methods};
use crdtkit_harness::subject::{Behaviour, Crdt, Factory, Peer, PeerMethods};

/// A core type or a reference subject, or a variant of one.
pub struct BuiltIn {
    pub name: String,
    /// That of the real type, for a variant too.
    pub profile: Profile,
    pub factory: Factory,
    pub serve: Box<dyn Fn() -> io::Result<()>>,
    pub variant: Option<Variant>,
    /// The public report that a mutant is modelled on.
    pub source: Option<&'static str>,
    /// A real type that is only there to test the judges, and is not in the library.
    pub is_reference: bool,
}

impl BuiltIn {
    fn new<T: Crdt>(name: &str, behaviour: Behaviour<T>) -> Self {
        let serve = move |profile: &_| serve_behaviour(behaviour, profile);
        Self::erased(name, Behaviour::<T>::profile(), behaviour.factory(), serve)
    }

    fn peer<P: Peer>(name: &str, methods: PeerMethods<P>) -> Self {
        let serve = move |profile: &_| serve_peer_methods(methods, profile);
        Self::erased(name, PeerMethods::<P>::profile(), methods.factory(), serve)
    }

    fn erased(
        name: &str,
        profile: Profile,
        factory: Factory,
        serve: impl Fn(&Profile) -> io::Result<()> + 'static,
    ) -> Self {
        let mut served = profile.clone();
        served.name = name.into();
        Self {
            name: name.into(),
            profile,
            factory,
            serve: Box::new(move || serve(&served)),
            variant: None,
            source: None,
            is_reference: false,
        }
    }

    fn reference_peer<P: Peer>() -> Self {
        Self {
            is_reference: true,
            ..Self::peer(&P::profile().name, PeerMethods::<P>::REAL)
        }
    }

    fn real<T: Crdt>() -> Self {
        Self::new(&T::profile().name, Behaviour::<T>::REAL)
    }

    fn reference<T: Crdt>() -> Self {
        Self {
            is_reference: true,
            ..Self::real::<T>()
        }
    }

    fn variant(mut self, role: Role, about: &'static str) -> Self {
        let (name, body) = (self.name.clone(), Body::Own(self.factory.clone()));
        self.variant = Some(Variant {
            name,
            about,
            role,
            needs: &[Need::PEERS],
            body,
        });
        self
    }

    fn needs(mut self, needs: &'static [Need]) -> Self {
        self.variant
            .iter_mut()
            .for_each(|variant| variant.needs = needs);
        self
    }

    fn source(self, source: &'static str) -> Self {
        Self {
            source: Some(source),
            ..self
        }
    }

    pub fn is_mutant(&self) -> bool {
        matches!(
            self.variant,
            Some(Variant {
                role: Role::Broken(_),
                ..
            })
        )
    }

    /// This subject in its real type's place, with no variants.
    pub fn suite(&self) -> Suite {
        Suite {
            name: self.name.clone(),
            is_mutant: self.is_mutant(),
            origin: Origin::BuiltIn,
            profile: self.profile.clone(),
            halves: Vec::new(),
            factory: self.factory.clone(),
            variants: Vec::new(),
            selector: None,
        }
    }
}

/// The real types, then their variants, in the order of the matrix. Its summary has a row for each
/// of the first five mutants.
pub fn all() -> Vec<BuiltIn> {
    let types = vec![
        BuiltIn::real::<ORSet<Scalar>>(),
        BuiltIn::real::<PNCounter>(),
        BuiltIn::real::<LWWRegister<Scalar>>(),
        BuiltIn::real::<Orswot<Scalar>>(),
        BuiltIn::real::<MVRegister<Scalar>>(),
        BuiltIn::real::<ORMap<String, Scalar>>(),
        BuiltIn::reference::<List>(),
        BuiltIn::reference::<Text>(),
        BuiltIn::reference::<MovableList>(),
        BuiltIn::reference::<RichText>(),
        BuiltIn::reference::<Editor>(),
        BuiltIn::reference::<Tree>(),
        BuiltIn::reference::<Board>(),
        BuiltIn::reference::<Kanban>(),
        BuiltIn::reference::<StableSet>(),
        BuiltIn::reference::<UndoText>(),
        BuiltIn::reference::<UndoCounter>(),
        BuiltIn::reference_peer::<RelaySet>(),
        BuiltIn::reference_peer::<GossipSet>(),
        BuiltIn::reference_peer::<StoreSet>(),
        BuiltIn::reference_peer::<Bank>(),
    ];
    let sound = BuiltIn::new("ORSetAsOperationLog", Behaviour::<LogSet>::REAL)
        .variant(
            Role::Sound,
            "correct, but keeps a log of operations and compacts it",
        )
        .needs(&[]);
    [
        types,
        wrong_merges(),
        reported_faults(),
        other_faults(),
        broken_rules(),
        misused_features(),
        broken_undo(),
        broken_sync_layers(),
        vec![sound],
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn mutant<T: Crdt>(
    name: &str,
    behaviour: Behaviour<T>,
    shows: &'static [Check],
    about: &'static str,
) -> BuiltIn {
    BuiltIn::new(name, behaviour).variant(Role::Broken(shows), about)
}

const ORACLE: &[Check] = &[Check::Oracle];
const RESTART: Need = Need::Faults(&[Fault::Restart]);

#[rustfmt::skip]
fn wrong_merges() -> Vec<BuiltIn> {
    vec![
        mutant("ORSetDropsForeignTombstones", sets::DROPS_FOREIGN_TOMBSTONES, &[Check::Convergence],
            "a merge takes the other side's tags, but not its tombstones"),
        mutant("PNCounterDropsDecrements", counters::DROPS_DECREMENTS, &[Check::Convergence],
            "a merge takes the other side's increments, but not its decrements"),
        mutant("LWWLastArgumentWins", registers::LAST_ARGUMENT_WINS, &[Check::Convergence, Check::Commutativity],
            "a merge takes the other side's write, whatever its stamp"),
        mutant("ORSetNoOpMerge", sets::NO_OP_MERGE, &[Check::Convergence],
            "a merge does nothing"),
        mutant("PNCounterSumMerge", counters::SUM_MERGE, &[Check::Convergence, Check::Idempotence],
            "a merge adds the totals, where it should take the greater"),
    ]
}

#[rustfmt::skip]
fn reported_faults() -> Vec<BuiltIn> {
    vec![
        mutant("OrswotSkipsCoveredMerge", sets::SKIPS_COVERED_MERGE, ORACLE,
            "a merge is skipped when one clock covers the other, and a remove is missed")
            .source("basho/riak_dt pull 78"),
        mutant("ORMapRevivesWholeKey", maps::REVIVES_WHOLE_KEY, ORACLE,
            "a removed key that comes back brings its removed elements with it")
            .needs(&[Need::PEERS, Need::Elements(2)])
            .source("basho/riak_dt pull 93"),
        mutant("PNCounterSharesOneTotal", counters::SHARES_ONE_TOTAL, ORACLE,
            "all replicas raise one total, so they converge on too small a value")
            .source("calimero-network/core issue 2577"),
        mutant("LWWTieKeepsLocal", registers::TIE_KEEPS_LOCAL, &[Check::Agreement],
            "among equal timestamps, each replica keeps the write that it has")
            .needs(&[Need::PEERS, Need::Faults(&[Fault::Tie])])
            .source("Truxify issue 13091"),
        mutant("PNCounterWraps", counters::WRAPS, ORACLE,
            "the sum wraps at 64 bits")
            .needs(&[])
            .source("pony-crdt issue 4"),
        mutant("ORMapKeyRemoveHasNoDelta", maps::KEY_REMOVE_HAS_NO_DELTA, ORACLE,
            "removing a key changes the whole state, but its delta says nothing")
            .source("akka/akka-core issue 22648"),
        mutant("OrswotRestartDropsEarlyDots", sets::RESTART_DROPS_EARLY_DOTS, ORACLE,
            "a restart loses the deltas that came ahead of a gap")
            .needs(&[Need::PEERS, RESTART, Need::DISORDER])
            .source("automerge/automerge-classic issue 258"),
        mutant("MVRegisterTrustsFirstState", Behaviour::<registers::Bootstrapping>::REAL, ORACLE,
            "a new replica takes its first whole state over a newer delta")
            .source("phoenixframework/phoenix_pubsub issue 148"),
        mutant("ORSetCollectsTooEarly", sets::COLLECTS_TOO_EARLY, ORACLE,
            "compaction drops tombstones that other replicas have yet to see")
            .source("smg-project/smg pull 1686"),
    ]
}

#[rustfmt::skip]
fn other_faults() -> Vec<BuiltIn> {
    vec![
        mutant("ORSetRemoveLeavesNoTrace", sets::REMOVE_LEAVES_NO_TRACE, &[Check::Inflation],
            "a remove deletes the tags and keeps no tombstone"),
        mutant("ORSetSavesOnlyLiveTags", sets::SAVES_ONLY_LIVE_TAGS, &[Check::RoundTrip],
            "the saved state leaves out the tombstones"),
        mutant("ORSetMergeDrainsArgument", Behaviour::<sets::Draining>::REAL, &[Check::Purity],
            "a merge moves the tombstones out of the other side"),
        mutant("ORSetSkipsRepeatedAdd", sets::SKIPS_REPEATED_ADD, ORACLE,
            "adding a present element does nothing, so a concurrent remove wins"),
        mutant("ORSetConfusesScalars", sets::CONFUSES_SCALARS, ORACLE,
            "1 and \"1\" count as one element")
            .needs(&[Need::Elements(2)]),
        mutant("OrswotRestartReusesDots", sets::RESTART_REUSES_DOTS, ORACLE,
            "a restart rebuilds the replica's counter from its live elements")
            .needs(&[Need::PEERS, RESTART]),
        mutant("OrswotClockIgnoresGaps", sets::CLOCK_IGNORES_GAPS, ORACLE,
            "a delta moves the clock past updates that have yet to arrive"),
        mutant("OrswotPrunesIdleClocks", sets::PRUNES_IDLE_CLOCKS, &[Check::Associativity],
            "a merge forgets the replicas that have no live element"),
        mutant("PNCounterRoundsToFloat", counters::ROUNDS_TO_FLOAT, ORACLE,
            "the sum passes through a 64-bit float")
            .needs(&[]),
        mutant("PNCounterPanicsOnOverflow", counters::PANICS_ON_OVERFLOW, &[Check::Crash],
            "the sum wraps, and a replica's own total panics past 64 bits")
            .needs(&[]),
        mutant("PNCounterAppendsOnMerge", Behaviour::<counters::Appending>::REAL, &[Check::Growth],
            "a merge appends the other side's log, so the state doubles with no new update"),
        mutant("LWWLocalWriteWins", registers::LOCAL_WRITE_WINS, ORACLE,
            "a write replaces the held one even if its timestamp is lower")
            .needs(&[Need::PEERS, Need::Faults(&[Fault::Skew, Fault::Tie])]),
        mutant("MVRegisterKeepsTwoSiblings", registers::KEEPS_TWO_SIBLINGS, ORACLE,
            "a third concurrent write is dropped")
            .needs(&[Need::Replicas(3)]),
        mutant("ORMapKeyRemoveWins", maps::KEY_REMOVE_WINS, ORACLE,
            "removing a key also removes concurrent adds under it"),
    ]
}

/// At least one for each rule of the sequences, the tree, documents and apps.
#[rustfmt::skip]
fn broken_rules() -> Vec<BuiltIn> {
    const TRIO: &[Need] = &[Need::Replicas(3)];
    vec![
        mutant("ListKeepsOnePerPosition", sequences::KEEPS_ONE_PER_POSITION, &[Check::Rule(&rules::MEMBERS)],
            "concurrent inserts get one position, and only one of them is shown"),
        mutant("ListReordersTies", sequences::LIST_REORDERS_TIES, &[Check::Rule(&rules::WEAK_ORDER)],
            "concurrent inserts change places when a third writer's comes")
            .needs(TRIO),
        mutant("TextReordersTies", sequences::TEXT_REORDERS_TIES, &[Check::Rule(&rules::ORDER)],
            "concurrent inserts change places when a third writer's comes")
            .needs(TRIO),
        mutant("TextCountsUtf16", sequences::COUNTS_UTF16, &[Check::Rule(&rules::EDIT)],
            "an index is taken to count UTF-16 units")
            .needs(&[]),
        mutant("TextSortsSiblingsByTime", sequences::SORTS_SIBLINGS_BY_TIME, &[Check::Rule(&rules::FORWARD_RUNS)],
            "the characters of concurrent inserts take turns"),
        mutant("TextKnowsNoRightNeighbour", sequences::KNOWS_NO_RIGHT_NEIGHBOUR, &[Check::Rule(&rules::BACKWARD_RUNS)],
            "an insert holds on to its left neighbour only, so runs typed backward mix"),
        mutant("TextJoinsOnlyOwnRuns", sequences::JOINS_ONLY_OWN_RUNS, &[Check::Rule(&rules::SHARED_RUNS)],
            "a backward run stays whole only while one writer types it")
            .needs(TRIO),
        mutant("MovableListMovesByCopy", sequences::MOVES_BY_COPY, &[Check::Rule(&rules::MEMBERS)],
            "a move is a delete and an insert, so concurrent moves copy the element"),
        mutant("RichTextClearsOtherKeys", sequences::MARK_CLEARS_OTHER_KEYS, &[Check::Rule(&rules::LOCAL_MARKS)],
            "a mark replaces all the marks of its range")
            .needs(&[]),
        mutant("RichTextMarksOnlyOlderText", sequences::MARKS_ONLY_OLDER_TEXT, &[Check::Rule(&rules::LASTING_MARKS)],
            "what is typed inside a marked range is left unmarked")
            .needs(&[]),
        mutant("EditorHearsOneChange", editors::HEARS_ONE_CHANGE, &[Check::Mirror],
            "of an event that changes several places, the view applies only the first"),
        mutant("EditorNamesBreaksByTime", editors::NAMES_BREAKS_BY_TIME, &[Check::Rule(&rules::BREAKS)],
            "two splits at one time get one id, and only one of them is shown"),
        mutant("EditorSplitsByCopy", editors::SPLITS_BY_COPY, &[Check::Rule(&rules::MEMBERS)],
            "a split deletes the rest of the paragraph and types it again, so a concurrent delete is undone"),
        mutant("TreeShowsCycles", trees::SHOWS_CYCLES, &[Check::Rule(&rules::SHAPE)],
            "each node has the parent of its last move, even if that makes a cycle"),
        mutant("TreeLosesCycles", trees::LOSES_CYCLES, &[Check::Rule(&rules::KEPT)],
            "nodes that concurrent moves put below each other vanish"),
        mutant("TreeTiedMovesCancel", trees::TIED_MOVES_CANCEL, &[Check::Rule(&rules::PARENT)],
            "two moves of one node at one time cancel each other"),
        mutant("TreeDeleteLosesTies", trees::DELETE_LOSES_TIES, &[Check::Rule(&rules::GONE)],
            "a delete is dropped if any other update has its time"),
        mutant("BoardForgetsDeletedCards", boards::FORGETS_DELETED_CARDS, &[Check::Rule(&rules::ENTRIES)],
            "a deleted card leaves no trace, so a merge brings it back"),
        mutant("BoardKeepsOneMakersStock", boards::KEEPS_ONE_MAKERS_STOCK, &[Check::Rule(&rules::LEAF)],
            "of two entries that were begun under one key, one replaces the other"),
        mutant("KanbanLosesVotes", boards::LOSES_VOTES, &[Check::Rule(&rules::LEAF)],
            "a vote writes the count plus one, so concurrent votes count once"),
        mutant("KanbanNumbersCards", boards::NUMBERS_CARDS, &[Check::Rule(&rules::UNIQUE_KEYS)],
            "a card's id is the count of cards, so ids collide"),
        mutant("KanbanShowsCardsTwice", boards::SHOWS_CARDS_TWICE, &[Check::Invariant],
            "a card that is moved concurrently is in both columns"),
        mutant("KanbanNeverRepairs", boards::NEVER_REPAIRS, &[Check::Settled],
            "the limit on a column is checked only when a card is moved there"),
        mutant("KanbanRepairsForEver", boards::REPAIRS_FOR_EVER, &[Check::Repairs],
            "the repair rewrites a column that is just at its limit")
            .needs(&[]),
    ]
}

/// One for each of ordered deltas, joined deltas, reads in a gap and stable compaction.
#[rustfmt::skip]
fn misused_features() -> Vec<BuiltIn> {
    const GAP: &[Need] = &[Need::Replicas(3), Need::DISORDER];
    vec![
        mutant("StableSetDropsEarlyRemoves", stable_sets::DROPS_EARLY_REMOVES, ORACLE,
            "a remove that comes ahead of another maker's add is dropped")
            .needs(GAP),
        mutant("StableSetJoinLosesRemoves", stable_sets::JOIN_LOSES_FOREIGN_REMOVES, ORACLE,
            "a joined delta leaves out the removes of other makers' adds"),
        mutant("StableSetBlankInGap", stable_sets::BLANK_IN_GAP, ORACLE,
            "the set reads as empty while a remove waits for its add")
            .needs(GAP),
        mutant("StableSetCollectsByGreatestMark", stable_sets::COLLECTS_BY_GREATEST_MARK, ORACLE,
            "compaction takes the greatest stable mark for that of every maker"),
    ]
}

/// Each rule of undo and of cursors has one that no other check catches.
#[rustfmt::skip]
fn broken_undo() -> Vec<BuiltIn> {
    vec![
        mutant("UndoTextKeepsRedos", undo::KEEPS_REDOS, &[Check::Rule(&rules::UNDO_RETURNS)], "an edit does not empty the redo stack")
            .needs(&[]),
        mutant("UndoTextUndoesOthers", undo::UNDOES_OTHERS, &[Check::Rule(&rules::UNDO_OWN)], "the edits that a merge brings join the user's last step"),
        mutant("UndoTextUndoesOthersUndos", undo::UNDOES_OTHERS_UNDOS, &[Check::Rule(&rules::UNDO_OWN)], "the undos and redos that a merge brings join the user's last step"),
        mutant("UndoTextForgetsSteps", undo::FORGETS_STEPS, &[Check::Rule(&rules::UNDO_ACTS)], "a merge that brings an edit empties the undo stack"),
        mutant("UndoTextCursorFallsToStart", undo::CURSOR_FALLS_TO_START, &[Check::Rule(&rules::CURSOR)], "a cursor whose character is deleted goes to the start")
            .needs(&[]),
        mutant("UndoCounterRestoresOldCount", undo::RESTORES_OLD_COUNT, &[Check::Rule(&rules::UNDO_OWN)], "an undo goes back to the count from before its step, without what was merged since"),
        mutant("UndoCounterMergeCancelsSteps", undo::MERGE_CANCELS_STEPS, &[Check::Rule(&rules::UNDO_ACTS)], "once a merge has changed the count, an undo does nothing")
            .source("loro-dev/loro issue 905"),
    ]
}

#[rustfmt::skip]
fn broken_sync_layers() -> Vec<BuiltIn> {
    fn mutant<P: Peer>(name: &str, methods: PeerMethods<P>, shows: &'static [Check], about: &'static str) -> BuiltIn {
        BuiltIn::peer(name, methods).variant(Role::Broken(shows), about)
    }
    const JOIN: Need = Need::Faults(&[Fault::Join]);
    const LIVENESS: &[Check] = &[Check::Liveness];
    vec![
        mutant("RelayGreetsOnlyOnce", peers::GREETS_ONLY_ONCE, LIVENESS,
            "the handshake is not repeated after a reconnect")
            .needs(&[Need::Faults(&[Fault::Partition, Fault::Restart])]),
        mutant("RelaySendsOnePage", peers::SENDS_ONE_PAGE, ORACLE,
            "a handshake brings eight updates at most, and the cursor skips the rest"),
        mutant("RelaySendsByWriter", peers::SENDS_BY_WRITER, ORACLE,
            "a backlog is sent writer by writer, so an effect shows before its cause"),
        mutant("RelayPassesAllOn", peers::PASSES_ALL_ON, &[Check::Storm],
            "an update is passed on even if it is old, so it goes round a ring for ever")
            .needs(&[Need::Replicas(3)]),
        mutant("GossipAcksBeforeDisk", peers::ACKS_BEFORE_DISK, LIVENESS,
            "a state is acknowledged before it is on disk")
            .needs(&[RESTART]),
        mutant("GossipNeverResends", peers::NEVER_RESENDS, LIVENESS,
            "a state counts as acknowledged once it is sent"),
        mutant("GossipAckCoversAll", peers::ACK_COVERS_ALL, LIVENESS,
            "an acknowledgement counts for the newest version, whichever it names"),
        mutant("GossipRestartResetsVersion", peers::RESTART_RESETS_VERSION, LIVENESS,
            "versions begin again after a restart, so an old acknowledgement covers a new one")
            .needs(&[RESTART]),
        mutant("StoreAcksBeforeDisk", stores::ACKS_BEFORE_DISK, ORACLE,
            "a user is told that an update is saved while it is only in the server's memory")
            .needs(&[RESTART, JOIN, Need::Replicas(3)]),
        mutant("StoreNeverSaves", stores::NEVER_SAVES, ORACLE,
            "the server writes nothing to its disk, which clients that stay would hide")
            .needs(&[RESTART, JOIN, Need::Replicas(3)]),
        mutant("StoreUnloadsUnsaved", stores::UNLOADS_UNSAVED, ORACLE,
            "when the last client goes, the server drops a save that is still waiting")
            .needs(&[JOIN, Need::Replicas(3)]),
        mutant("StoreSavesLate", stores::SAVES_LATE, ORACLE,
            "a client takes twice its `saves-within` to save")
            .needs(&[RESTART]),
        mutant("StoreSavesCursorFirst", stores::SAVES_CURSOR_FIRST, ORACLE,
            "the cursor is written before the updates that it counts")
            .needs(&[RESTART, Need::Replicas(3)]),
        mutant("StoreReusesWriterId", stores::REUSES_WRITER_ID, ORACLE,
            "a client keeps its writer id through a crash that loses its last updates")
            .needs(&[RESTART, Need::Replicas(3)]),
        mutant("StoreHasOneTimer", stores::ONE_TIMER, LIVENESS,
            "the timer for a save takes the place of the timer that would reconnect")
            .needs(&[Need::Replicas(3)]),
        mutant("BankAppliesRetries", banks::APPLIES_RETRIES, &[Check::Serial],
            "the server does not look up whether it has decided on a write before"),
        mutant("BankCommitsInTwoSteps", banks::COMMITS_IN_TWO_STEPS, &[Check::Serial],
            "a write is committed before the record that it has been applied")
            .needs(&[RESTART]),
        mutant("BankAcceptsOnArrival", banks::ACCEPTS_ON_ARRIVAL, &[Check::Serial],
            "a write that has no guard is accepted before it is committed"),
        mutant("BankChecksGuardsEarly", banks::CHECKS_GUARDS_EARLY, &[Check::Invariant],
            "two pushes that are inside the server at once both pass a guard")
            .needs(&[Need::Replicas(3)]),
        mutant("BankSavesCursorFirst", banks::SAVES_CURSOR_FIRST, &[Check::Agreement],
            "a client commits its cursor before the page that it came with")
            .needs(&[RESTART, Need::Replicas(3)]),
        mutant("BankDropsWriteWhenTold", banks::DROPS_WRITE_WHEN_TOLD, &[Check::View],
            "an accepted write leaves the outbox before a page has it, and so vanishes for a while"),
        mutant("BankTakesLatePages", banks::TAKES_LATE_PAGES, &[Check::Monotonic],
            "a client takes a page that a newer one has overtaken")
            .needs(&[Need::Replicas(3), Need::Faults(&[Fault::Reorder])]),
        mutant("BankHidesRejections", banks::HIDES_REJECTIONS, &[Check::Decided],
            "a rejected write is taken back without a word to its user")
            .needs(&[Need::Replicas(3)]),
        mutant("BankRejectsWholePush", banks::REJECTS_WHOLE_PUSH, &[Check::NoCause],
            "a write that fails its guard takes the writes behind it along")
            .needs(&[Need::Replicas(3)]),
        mutant("BankPurgesTombstones", banks::PURGES_TOMBSTONES, &[Check::Agreement],
            "a client that was away for over a minute never hears of a closed account")
            .needs(&[Need::Replicas(3), Need::Faults(&[Fault::Partition])]),
    ]
}
