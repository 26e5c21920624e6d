// These packages ship no types.

declare module "@teamwork/websocket-json-stream";
declare module "express-pouchdb";
declare module "pouchdb-*";
declare module "sharedb";
declare module "sharedb/*";
