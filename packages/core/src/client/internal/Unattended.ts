import { Demand } from "../../queue/demand.ts"

/**
 * The demand of those who follow a session without consuming its events. It counts as the client's only while the
 * session has no consumer; one that is there sets the pace for all of them.
 */
export class Unattended extends Demand {
  private attended = false
  private passedOn = false
  private readonly client: Demand

  constructor(client: Demand) {
    super()
    this.client = client
  }

  override enter(): void {
    super.enter()
    this.passOn()
  }

  override leave(): void {
    super.leave()
    this.passOn()
  }

  setAttended(attended: boolean): void {
    this.attended = attended
    this.passOn()
  }

  private passOn(): void {
    const counts = this.starving && !this.attended
    if (counts === this.passedOn) return
    this.passedOn = counts
    if (counts) this.client.enter()
    else this.client.leave()
  }
}
