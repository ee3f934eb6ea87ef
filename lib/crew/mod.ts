// All that code outside this folder may import. The linter refuses any other path into it.

export { type CloseVerdict, closeIfIdle, idleVerdict } from "./close.ts";
export { asOnlooker, type Crew, crewOfCaller, openCrew, ownWorkers, serves } from "./crew.ts";
export { checkLaunch, type Launched, launch, previewLaunch, requireKind } from "./launch/launch.ts";
export { AGENT_NAME, isBeingLaunched, numbered, reserve } from "./launch/reserve.ts";
export { AGENT_START_MS } from "./launch/start.ts";
export { MEASURE_DEFAULTS, type Measured, type MeasureOptions, measureWorkers } from "./measure.ts";
export { claimedFault, isClaimed, registerWorker, requireLead, retire, takeOver } from "./membership.ts";
export { isHerdrBusy, NOTICE_COMMAND, type Notice, notify, runNotifyCommand } from "./notify.ts";
export { readJournal } from "./observe/journal.ts";
export {
  correctedStatus,
  isAtRest,
  type Observation,
  observe,
  observeAll,
  observeSteadily,
  onlyShell,
  requireObservation,
} from "./observe/observe.ts";
export { agentOf, callerPane, ownPaneFault, paneOf, reconcile } from "./observe/panes.ts";
export { type Recovery, recover } from "./recover/restore.ts";
export {
  type Brief,
  type BriefOptions,
  type BriefResult,
  briefWorker,
  deliverBrief,
  recordBrief,
  START_MS,
  sameAttempt,
} from "./send/brief.ts";
export { deliver } from "./send/deliver.ts";
export { type CommandIdentity, identifyCommand } from "./send/idempotency.ts";
export { stopWorker } from "./send/interrupt.ts";
export { PASTE_SETTLE_MS } from "./send/keystrokes.ts";
export { leadAsRecipient, markSeenAfterPrinting, unreadMail } from "./send/lead-mail.ts";
export { blockedFault, obstacle, readyToType, withPaneLock } from "./send/preflight.ts";
export {
  briefOrHold,
  drainQueue,
  enqueue,
  type SendOptions,
  type Sent,
  sendMessage,
  sendQueued,
} from "./send/queue.ts";
export { beginTurn, overtakenTurns, resumeUnconfirmed, type Turn } from "./send/turn.ts";
export { adviceFor, remediesFor, type Trouble } from "./supervise/advice.ts";
export { announceTrouble, dialogPrint, troubleNotice } from "./supervise/announce.ts";
export {
  awaitTurn,
  DEFAULT_WAIT_MS,
  DELIVERY_SLICE_MS,
  type Followed,
  type FollowOptions,
  follow,
  statusNow,
} from "./supervise/follow.ts";
export {
  type Activity,
  activityOf,
  type Outcome,
  QUIET_MS,
  SETTLE_MS,
  STALL_MS,
  whyMayWrite,
} from "./supervise/outcome.ts";
export { completeIfReported, reportOf, unfinishedAttempt, type WrittenReport } from "./supervise/report.ts";
export { type Assignment, deliveryState, isOver, needsLead, type WorkerStatus } from "./supervise/status.ts";
export {
  asWorkingOrStalled,
  EXCERPT_CHARS,
  HISTORY_LINES,
  longReplyOf,
  readReply,
  turnError,
  turnFacts,
} from "./supervise/turn-result.ts";
