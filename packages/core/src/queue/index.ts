export { ConsumerConflict } from "./errors.ts"
