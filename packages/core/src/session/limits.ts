import { ErrorCode, type RpcError } from "../protocol/Protocol.ts"

const quota =
  /(?<!disk )(\bquota\b|quota.?(exceeded|exhausted))|(insufficient|exceeded).?quota|(usage|spend(ing)?).?limit|hit your (\w+ )?limit|credit balance|(insufficient|out of) (credits|balance)|billing_error/i
const rate =
  /rate.?limit|too many requests|resource.?exhausted|slow_down|(?:^|\b(?:http|status|code|error)\W{0,4}|")429\b(?!-)/i

/** Agents pass on a provider's limit under any code, that for a login included, and often only in words. */
export const limitOf = ({ code, message, data }: RpcError): "rate" | "quota" | undefined => {
  // These quote what we sent.
  if (code === ErrorCode.methodNotFound || code === ErrorCode.invalidParams) return undefined
  const text = `${message.slice(0, 4096)} ${JSON.stringify(data ?? "").slice(0, 4096)}`
  if (code === ErrorCode.quotaExceeded || code === 402 || (quota.test(text) && !/per.?minute/i.test(text)))
    return "quota"
  return code === 429 || rate.test(text) || quota.test(text) ? "rate" : undefined
}
