"""The default strategy: a posterior over each provider's rules and stock, and plans made against it.

layout      where each value of each attribute sits in a table of hypotheses
hypotheses  such a table, and how its rules meet facts
dialogue    what the provider knew at each move
clauses     what a dialogue says about rules
prior       what rules tend to look like, learned from all providers
sampler     Gibbs moves, made on all hypotheses at once
posterior   sequential Monte Carlo over one policy
manner      how far a provider's moves can be trusted
stock       availability, which may change
salvage     what a failed request still brings
partner     all that is believed about one provider
model       all of these together, updated by each dialogue
recall      the same from a long history, after a restart
planning    how a dialogue would go, whatever is volunteered
appraisal   what asking each provider is worth
wording     beliefs in plain words
seeker      the strategy itself
"""
