/** What `acpe` and the testkit share with core. It is no part of the public API, and can change in any release. */
export { parseConfig } from "./permission/parseConfig.ts"
export { keepNewest } from "./queue/keepNewest.ts"
export { limitBytes, replaceFile } from "./transport/files.ts"
export { withinRealTime } from "./transport/realTime.ts"
export { userFolder } from "./workspace/userFolder.ts"
