"""The published method, and the baselines that it was compared with. See `docs/paper.md`.

`reasoner` is the method. The default method shares its equations, which therefore stand below:

    select       Q/N + c sqrt(ln N(parent) / N)            _search.tree.Search._best_child
    step reward  1 / (1 + H)                               _search.density.entropy_reward
    entropy      H of a kernel density of log10(samples)   _search.density.excess_entropy
    path reward  a judge's 1, 0.5 or 0                     _search.path_rewards.judge
    back up      N += 1, Q += path reward                  _search.tree.Search._back_up
    answer       argmax of the reward-weighted density     _search.density.densest
    score        max(0, 1 - |log10(answer / key)| / k)     _scoring.fp_score
"""
