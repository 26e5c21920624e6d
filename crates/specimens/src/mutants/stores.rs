//! A sound merge behind broken timers, disks and servers. Each breaks another promise.

use crate::reference::store::{Note, SAVE_DELAY_MS, StoreSet};
use crdtkit_harness::subject::{Peer, PeerMethods};

pub const ACKS_BEFORE_DISK: PeerMethods<StoreSet> = PeerMethods {
    receive: |this, from, note, post| {
        this.receive(from, note, post)?;
        if this.is_server() {
            post.send(from, Note::Saved(this.memory.counts.clone()));
        }
        Ok(())
    },
    ..PeerMethods::REAL
};

/// It acknowledges nothing, so only settling makes an update safe.
pub const NEVER_SAVES: PeerMethods<StoreSet> = PeerMethods {
    tick: |this, post| {
        if this.is_server() {
            this.save_at = None;
        }
        this.tick(post);
    },
    ..PeerMethods::REAL
};

/// All that it had settled or acknowledged is on disk, so only what a client has shown is lost.
pub const UNLOADS_UNSAVED: PeerMethods<StoreSet> = PeerMethods {
    disconnect: |this, peer, post| {
        this.disconnect(peer, post);
        if this.is_server() && this.cursors.is_empty() {
            let saved = this.save().expect("a disk is plain data");
            *this = StoreSet::load(this.seat.clone(), &saved).expect("it has just been saved");
        }
    },
    ..PeerMethods::REAL
};

pub const SAVES_LATE: PeerMethods<StoreSet> = PeerMethods {
    update: |this, update, post| {
        this.save_at = Some(post.now() + 2 * SAVE_DELAY_MS);
        this.update(update, post)
    },
    ..PeerMethods::REAL
};

pub const SAVES_CURSOR_FIRST: PeerMethods<StoreSet> = PeerMethods {
    tick: |this, post| {
        if this.save_at.is_some_and(|at| at <= post.now()) {
            this.disk.counts.clone_from(&this.memory.counts);
            post.wrote(this);
        }
        this.tick(post);
    },
    ..PeerMethods::REAL
};

pub const REUSES_WRITER_ID: PeerMethods<StoreSet> = PeerMethods {
    update: |this, update, post| {
        this.writer = this.seat.replica;
        this.update(update, post)
    },
    ..PeerMethods::REAL
};

pub const ONE_TIMER: PeerMethods<StoreSet> = PeerMethods {
    update: |this, update, post| {
        this.dial_at = None;
        this.update(update, post)
    },
    ..PeerMethods::REAL
};
