"""The default strategy: a Bayesian model of each provider's policy and stock, and decisions made against it.

**Hypotheses.** A policy h is a default, grant or refuse, and up to 15 exceptions, each a conjunction of
conditions. Every move of a provider implies logical *clauses*, such as "some exception mentions the day".
A provider may err, so breaking a clause c only costs its weight w_c:

    log p(dialogues | h) = − Σ_c w_c · [h breaks c]

For a decision, w = log((1 − ε) / ε), where ε is the estimated rate of wrong decisions.

**Inference** is sequential Monte Carlo with 128 hypotheses. Each dialogue reweighs them. When too little
weight survives they are resampled and moved by Gibbs steps. The prior is refitted to all providers'
posteriors (empirical Bayes), and a CUSUM test restarts a posterior when its policy seems to have changed.
Availability is a separate hidden Markov model for each provider and resource.

**Decision.** For each provider and each set of facts that might be volunteered, the dialogue is played
forward under every hypothesis. With B the benefit, and s the share of it that substitutes tend to bring:

    chance  = P(available) · P(permitted)
    utility = B · (chance + (1 − chance) · s) − E[cost of the facts revealed]

Providers are ranked by that utility, less the cost of messages, plus an exploration bonus in proportion to
the posterior standard deviation (an upper confidence bound). `strategies.sequence` orders the attempts.

layout          where each value of each attribute sits in a table of hypotheses
hypotheses      such a table, and how its rules meet facts
encoding        a finished dialogue in the layout's terms
clauses         the likelihood
prior           the prior, and its empirical Bayes fit
sampler         the Gibbs steps
posterior       sequential Monte Carlo over one policy
noise           wrong decisions, and questions that no rule explains
availability    the model of stock
substitutes     what a failed request still brings
provider_model  one provider's posteriors, and its change detectors
model           all of these together, updated by each dialogue
recall          the same from a long history, after a restart
trust           which peers' lessons hold for us
history         our dialogues and those lessons, from which the model can be built again
planning        the forward simulation of a dialogue
appraisal       the chance and the utility of asking each provider
testimony       the dialogues that a belief rests on
beliefs         the posterior in plain words
seeker          the strategy itself
"""
