----------------------------- MODULE RaftTrace -----------------------------
(* Replays a trace of an implementation against the unmodified raft.tla.   *)
(* Each line names one action and its parameters, so there is at most one  *)
(* successor state. The trace is accepted if every line is consumed.       *)
EXTENDS raft, Json

Lines == ndJsonDeserialize("trace.ndjson")
Servers == Lines[1].Server
Trace == Tail(Lines)

\* A trace leaves out the fields that are zero, false or empty.
Field(record, name, zero) == IF name \in DOMAIN record THEN record[name] ELSE zero

\* How many lines have been consumed.
VARIABLE consumed

\* The messages by their numbers in the trace: each as raft.tla holds it, with
\* the mcommitIndex that the implementation gave it and its copies in the bag.
VARIABLE sent

\* raft.tla lets a late request lower commitIndex. An implementation cannot take
\* back what it has applied, so it is compared with this variable, which is set
\* by the same actions but falls only in a restart.
VARIABLE highestCommit

line == Trace[consumed + 1]
number == Field(line, "m", 0)
OnMessage == line.action \in {"Receive", "DuplicateMessage", "DropMessage"}

Copies(m, bag) == IF m \in DOMAIN bag THEN bag[m] ELSE 0

TakeMessageAction ==
    /\ number \in DOMAIN sent
    /\ sent[number].copies > 0
    /\ LET m == sent[number].message
       IN \/ line.action = "Receive" /\ Receive(m)
          \/ line.action = "DuplicateMessage" /\ DuplicateMessage(m)
          \/ line.action = "DropMessage" /\ DropMessage(m)

TakeServerAction ==
    LET i == Field(line, "i", Nil)
        j == Field(line, "j", Nil)
    IN /\ i \in Server
       /\ \/ line.action = "Restart" /\ Restart(i)
          \/ line.action = "Timeout" /\ Timeout(i)
          \/ line.action = "RequestVote" /\ j \in Server /\ RequestVote(i, j)
          \/ line.action = "BecomeLeader" /\ BecomeLeader(i)
          \/ line.action = "ClientRequest" /\ ClientRequest(i, Field(line, "v", ""))
          \/ line.action = "AdvanceCommitIndex" /\ AdvanceCommitIndex(i)
          \/ line.action = "AppendEntries" /\ j \in Server /\ AppendEntries(i, j)

\* The message that this action sent, as a set of one or none.
NewMessages ==
    IF line.action = "DuplicateMessage" THEN {}
    ELSE {m \in DOMAIN messages' : messages'[m] > Copies(m, messages)}

CommitSentWith(m) ==
    IF m.mtype = AppendEntriesRequest
    THEN Min({highestCommit[m.msource], m.mprevLogIndex + Len(m.mentries)})
    ELSE 0

SameMessage(m, logged) ==
    /\ \A f \in {"mtype", "msource", "mdest", "mterm"} : m[f] = logged[f]
    /\ \A f \in {"mlastLogTerm", "mlastLogIndex", "mprevLogIndex", "mprevLogTerm", "mmatchIndex"} :
           Field(m, f, 0) = Field(logged, f, 0)
    /\ \A f \in {"mvoteGranted", "msuccess"} : Field(m, f, FALSE) = Field(logged, f, FALSE)
    /\ Field(m, "mentries", <<>>) = Field(logged, "mentries", <<>>)
    /\ CommitSentWith(m) = Field(logged, "mcommitIndex", 0)

TrackMessages ==
    LET counted ==
            IF OnMessage
            THEN LET m == sent[number].message
                 IN [sent EXCEPT ![number].copies = (@ + Copies(m, messages')) - Copies(m, messages)]
            ELSE sent
    IN IF "sends" \in DOMAIN line
       THEN \E m \in NewMessages :
                /\ SameMessage(m, line.sends)
                /\ sent' = Append(counted, [message |-> m, commit |-> CommitSentWith(m), copies |-> 1])
       ELSE NewMessages = {} /\ sent' = counted

TrackCommit ==
    LET Raise(i, index) == [highestCommit EXCEPT ![i] = Max({@, index})]
    IN highestCommit' =
        CASE line.action = "Restart" -> [highestCommit EXCEPT ![line.i] = 0]
          [] line.action = "AdvanceCommitIndex" -> Raise(line.i, commitIndex'[line.i])
          [] line.action = "Receive" /\ \E m \in NewMessages : Field(m, "msuccess", FALSE) ->
                 Raise(sent[number].message.mdest, sent[number].commit)
          [] OTHER -> highestCommit

SameForPeers(i, specified, logged) ==
    /\ Len(logged) = Len(Servers)
    /\ \A k \in DOMAIN Servers : Servers[k] # i => specified[Servers[k]] = logged[k]

SameState(logged) ==
    LET i == logged.i
        tail == Field(logged, "logTail", <<>>)
    IN /\ i \in Server
       /\ currentTerm'[i] = logged.currentTerm
       /\ state'[i] = logged.state
       /\ votedFor'[i] = logged.votedFor
       /\ Len(log'[i]) = logged.logLength
       /\ Len(tail) <= logged.logLength
       /\ SubSeq(log'[i], (logged.logLength - Len(tail)) + 1, logged.logLength) = tail
       /\ highestCommit'[i] = logged.commitIndex
       /\ state'[i] = Leader =>
              /\ SameForPeers(i, nextIndex'[i], Field(logged, "nextIndex", <<>>))
              /\ SameForPeers(i, matchIndex'[i], Field(logged, "matchIndex", <<>>))

TraceInit ==
    /\ Init
    /\ consumed = 0
    /\ sent = <<>>
    /\ highestCommit = [i \in Server |-> 0]

TraceNext ==
    /\ consumed < Len(Trace)
    /\ IF OnMessage THEN TakeMessageAction ELSE TakeServerAction
    /\ allLogs' = allLogs \cup {log[i] : i \in Server}
    /\ TrackMessages
    /\ TrackCommit
    /\ "after" \in DOMAIN line => SameState(line.after)
    /\ consumed' = consumed + 1

TraceSpec == TraceInit /\ [][TraceNext]_<<vars, consumed, sent, highestCommit>>

\* No two states have consumed the same lines, so TLC need hash nothing else.
TraceView == consumed

\* The comparison with highestCommit never hides a commit that raft.tla made.
CommitIsCovered == \A i \in Server : commitIndex[i] <= highestCommit[i]

TraceAccepted ==
    LET count == TLCGet("stats").diameter - 1
    IN PrintT(<<"consumed", count>>) /\ count = Len(Trace)
=============================================================================
