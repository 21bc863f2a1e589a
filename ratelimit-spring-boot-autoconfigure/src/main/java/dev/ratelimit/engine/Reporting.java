package dev.ratelimit.engine;

import java.util.List;

/** Tells each policy's watchers, and the application, what a verdict meant for it. */
final class Reporting {

    private final Episodes episodes;

    Reporting(Episodes episodes) {
        this.episodes = episodes;
    }

    /** The verdict's standings are the claims' limits, in order. */
    Verdict report(List<Claim> claims, Verdict verdict) {
        int first = 0;
        for (int c = 0; c < claims.size(); c++) {
            Claim claim = claims.get(c);
            report(claim, verdict, first);
            first += claim.limits().size();
        }
        return verdict;
    }

    private void report(Claim claim, Verdict verdict, int first) {
        Standing refusing = null;
        Standing soft = null;
        boolean degraded = false;
        for (int i = first; i < first + claim.limits().size(); i++) {
            Standing standing = verdict.standings().get(i);
            degraded |= standing.outcome().degraded();
            if (!standing.outcome().fits() && (refusing == null || standing.outranks(refusing))) {
                refusing = standing;
            } else if (standing.aboveSoftLimit()) {
                soft = standing;
            }
        }
        if (degraded) {
            claim.signal(Signal.FALLBACK);
        }
        if (verdict.allowed()) {
            claim.signal(Signal.ALLOWED);
            if (soft != null) {
                claim.signal(Signal.SOFT_LIMIT);
                if (!claim.shadow()) {
                    episodes.passedSoftLimit(soft);
                }
            }
        } else if (refusing != null && claim.shadow()) {
            claim.signal(Signal.SHADOW_REFUSED);
        } else if (refusing != null && !refusing.hasFigures()) {
            claim.signal(Signal.UNAVAILABLE);
        } else if (refusing != null) {
            claim.signal(Signal.REFUSED);
            episodes.refused(refusing);
        }
    }
}
