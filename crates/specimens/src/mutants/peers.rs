//! Sound merges behind broken sync layers.

use crate::reference::gossip::{Datagram, GossipSet, Versioned};
use crate::reference::relay::{Note, RelaySet};
use crdtkit_harness::subject::{Peer, PeerMethods};

pub const GREETS_ONLY_ONCE: PeerMethods<RelaySet> = PeerMethods {
    connect: |this, peer, post| {
        if !this.cursors.contains_key(&peer) {
            this.connect(peer, post);
        }
    },
    disconnect: |_, _, _| {},
    ..PeerMethods::REAL
};

pub const SENDS_ONE_PAGE: PeerMethods<RelaySet> = PeerMethods {
    receive: |this, from, note, post| {
        let Note::Has(counts) = note else {
            return this.receive(from, note, post);
        };
        this.cursors.insert(from, counts);
        let mut page = this.backlog(from);
        page.truncate(8);
        post.send(from, Note::Updates(page));
        Ok(())
    },
    ..PeerMethods::REAL
};

pub const SENDS_BY_WRITER: PeerMethods<RelaySet> = PeerMethods {
    receive: |this, from, note, post| {
        let Note::Has(counts) = note else {
            return this.receive(from, note, post);
        };
        this.cursors.insert(from, counts);
        let mut entries = this.backlog(from);
        entries.sort_by_key(|entry| entry.writer);
        (entries.into_iter()).for_each(|entry| post.send(from, Note::Updates(vec![entry])));
        Ok(())
    },
    ..PeerMethods::REAL
};

pub const PASSES_ALL_ON: PeerMethods<RelaySet> = PeerMethods {
    receive: |this, from, note, post| {
        if let Note::Updates(entries) = &note {
            let others = this.seat.peers.iter().filter(|&&peer| peer != from);
            others
                .take(1)
                .for_each(|&peer| post.send(peer, Note::Updates(entries.clone())));
        }
        this.receive(from, note, post)
    },
    ..PeerMethods::REAL
};

pub const ACKS_BEFORE_DISK: PeerMethods<GossipSet> = PeerMethods {
    save: |this| {
        let set = this.own_last.set.clone();
        Ok(serde_json::to_string(&Versioned {
            set,
            version: this.state.version,
        })?)
    },
    ..PeerMethods::REAL
};

pub const NEVER_RESENDS: PeerMethods<GossipSet> = PeerMethods {
    tick: |this, post| {
        this.tick(post);
        this.acked = this
            .seat
            .peers
            .iter()
            .map(|&peer| (peer, this.state.version))
            .collect();
    },
    ..PeerMethods::REAL
};

pub const ACK_COVERS_ALL: PeerMethods<GossipSet> = PeerMethods {
    receive: |this, from, mut datagram, post| {
        if let Datagram::Ack(version) = &mut datagram {
            *version = this.state.version;
        }
        this.receive(from, datagram, post)
    },
    ..PeerMethods::REAL
};

pub const RESTART_RESETS_VERSION: PeerMethods<GossipSet> = PeerMethods {
    save: |this| {
        Ok(serde_json::to_string(&Versioned {
            version: 1,
            ..this.state.clone()
        })?)
    },
    ..PeerMethods::REAL
};
