// A crdtkit adapter: one JSON request per line in, one JSON reply per line out.
//
// Run it with:  crdtkit run --adapter 'node adapter.js'
// Stdout carries the protocol, so log with console.error, never console.log.
