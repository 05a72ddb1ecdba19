#pragma once

namespace nightjar {

class Session;

// Brings the schema up to date, each step in a transaction. The caller holds the leader's lock.
// Throws UnusableDatabase if the schema is newer than this program.
void migrate(Session& session);

}  // namespace nightjar
