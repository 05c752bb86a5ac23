"""The numbers that steer the search and the rounding, and what each one trades.

None of them can change a verdict. An *effort* is an estimate of seconds on one core: it stands in
for the clock, so that a seed gives the same pair on any machine. The policy of a single
Levenberg-Marquardt step is compiled into the kernel, and stands in `damping`.
"""

from symlax.ansatz.bases import Level

# Which ansatz gets the effort. Raising one weight slows the search on all the others.

#: Weights of the bases.
FIELD_LEVELS = {
    Level(1): 1.0,
    Level(1, bare=True): 0.95,
    Level(2): 0.5,
    Level(1, order=1): 0.4,
    Level(2, inverses=True): 0.3,
    Level(2, bare=True): 0.15,
    Level(1, wide=True): 0.12,
    Level(2, order=1): 0.12,
    Level(3): 0.1,
    Level(1, inverses=True): 0.1,
    Level(1, order=2): 0.08,
    Level(2, wide=True): 0.05,
    Level(3, inverses=True): 0.05,
    Level(2, order=1, inverses=True): 0.04,
    Level(4): 0.03,
    Level(4, inverses=True): 0.02,
}
MECHANICS_LEVELS = {
    Level(1): 1.0,
    Level(2): 0.55,
    Level(3): 0.25,
    Level(4): 0.1,
    Level(1, wide=True): 0.15,
    Level(1, every=True): 0.12,
    Level(2, wide=True): 0.1,
    Level(2, every=True): 0.06,
    Level(3, every=True): 0.03,
    Level(2, inverses=True): 0.08,
    Level(1, inverses=True): 0.08,
    Level(3, wide=True): 0.04,
    Level(3, inverses=True): 0.04,
    Level(5): 0.04,
    Level(6): 0.03,
}
DRIVEN_LEVELS = {
    Level(1, spectral=1): 1.0,
    Level(1, spectral=2): 0.5,
    Level(2, spectral=1): 0.3,
    Level(1, spectral=1, inverses=True): 0.3,
    Level(1, spectral=1, wide=True): 0.15,
    Level(2, spectral=2): 0.15,
    Level(1, spectral=2, inverses=True): 0.15,
    Level(3, spectral=1): 0.1,
    Level(1, spectral=1, inverses=True, wide=True): 0.08,
    Level(2, spectral=1, inverses=True): 0.08,
    Level(3, spectral=2): 0.05,
    Level(2, spectral=1, inverses=True, wide=True): 0.04,
}
#: Where field equations hold x or t: the factor on the weights from one set of functions of these
#: to the next.
BACKGROUND_FACTOR = 0.6
#: There a 2×2 pair is awaited for this many times the effort that a larger one took.
EXPLICIT_WAIT = 4.0
#: A sigma model: the factor from one of its geometric bases to the next, and that on all others.
FRAME_FACTOR = 0.6
BESIDE_FRAMES = 0.15
#: The weight of quadratic polynomials over the equations' denominators, where there are any.
DIVIDED_WEIGHT = 0.5
#: Weights of (dense, graded) matrices by size.
SIZES = {2: (1.0, 0.3), 3: (0.25, 0.9), 4: (0.05, 0.7), 5: (0.01, 0.17), 6: (0.01, 0.1)}
MECHANICS_SIZES = {2: (1.0, 0.5), 3: (0.07, 0.45), 4: (0.02, 1.0), 5: (0.01, 0.07), 6: (0.01, 0.07)}
DRIVEN_SIZES = {2: (1.0, 0.5), 3: (0.1, 0.3), 4: (0.03, 0.15), 5: (0.01, 0.05), 6: (0.01, 0.05)}
#: Large field pairs mostly have simple entries, so for them the weight of a basis has this power.
LARGE_SIZE_POWER = 2.0
#: Beside a stated basis, the weights of a wider partner and of one more x-derivative.
WIDER_WEIGHT = 0.2
DERIVATIVE_WEIGHT = 0.3
#: The factor on the weight of an ansatz whose gradings were all unusable.
NO_GRADING_FACTOR = 0.3
#: Below this weight, after some 25 such turns, it is closed, so that a search with no other ends.
LEAST_WEIGHT = 1e-15
#: Larger makes ansätze of small weight wait longer, which speeds up the easy systems. It is
#: multiplied by this power of the size less one.
ENTRY_EFFORT, ENTRY_POWER = 0.002, 1.5
#: After so many starts, a (dense, graded) ansatz has half its share. Fewer leave a cheap but
#: fruitless ansatz sooner, and miss a pair that few starts reach.
HALVING_STARTS = (100, 600)
#: Past this a start takes so long that an ansatz is tried only if the user asks for it.
MOST_UNKNOWNS = 420
#: A task gets this share of what its ansatz has had, within these bounds. Longer tasks have less
#: overhead, and run on for longer after another has found a pair.
TASK_SHARE = 0.3
TASK_EFFORTS = (0.002, 0.2)
#: Until the first effort is spent, tasks are too short to be worth sending to a thread, and until
#: the second it is not worth starting processes.
INLINE_EFFORT, PROCESS_EFFORT = 0.08, 2.5
#: Turns are planned ahead: one more after every so many, up to the short lead, and then more with
#: the effort. A longer lead keeps more workers busy, and adapts later.
TURNS_PER_LEAD, SHORT_LEAD = 8, 16
LEAD_PER_EFFORT, LONGEST_LEAD = 2.0, 1024
#: A grading is put off while it would cost more than this, plus this share of what its ansatz has
#: had. More reaches large gradings sooner, and delays all other ansätze.
FIRST_ALLOWANCE, ALLOWANCE_SHARE = 0.007, 0.5
#: A grading's promise falls with this power of its batches among so many of the latest. More
#: reaches rare gradings sooner, and misses more pairs in the frequent ones.
REPEAT_POWER, MOST_SEEN = 1.5, 1000
#: It grows with this power of its entries. Large gradings hold more pairs, and cost more.
SIZE_POWER = 0.25
#: One that cannot hold a pair counts as so many batches.
UNUSABLE_REPEATS = 5
#: By size, the factor on the batches of a principal grading. It holds most large field pairs, and
#: few of its starts reach them.
PRINCIPAL_BATCHES = {5: 12, 6: 6}
#: The least and most gradings drawn in a task. More find the rare ones, and leave less for
#: solving.
GRADING_DRAWS = (400, 2000)
#: Short turns that share one draw. More spend less on drawing, and see fewer symmetries.
TURNS_PER_DRAW = 3
#: A batch gets starts for at least this effort, or its set-up would cost more than they do.
CHEAP_BATCH = 8e-4

# What work is taken to cost. An estimate that is too low gives that work more than its share.

#: One batch; judging one solution; setting up one term; drawing one entry of a grading.
BATCH_EFFORT = 5e-4
MERIT_EFFORT = 7e-4
TERM_EFFORT = 3e-7
DRAW_EFFORT = 1e-6
#: The steps of a typical start.
START_STEPS = 14
#: A step of a rough solve, over one in full precision.
ROUGH_SHARE = 0.65
#: The first batch on a dense ansatz, and one on a grading, over the cube of the unknowns.
DENSE_EFFORT, GRADED_EFFORT = 6e-9, 2e-9
#: One product of basis functions in a table, without and with relations to reduce by.
PRODUCT_EFFORT = 1e-5
REDUCED_PRODUCT_EFFORT = 8e-5
#: One rounding and proof. Larger takes the share from a source of fakes sooner.
PROOF_EFFORT = 0.025

# When to stop. Waiting buys a better pair with time.

#: By these efforts a 2×2 pair has usually shown, and a pair that is not hollow.
SMALL_PAIR_EFFORT = 0.05
HOLLOW_EFFORT = 12.0
#: After a pair that is complex or on a curve, go on to this multiple of the effort, plus this.
IMPROVING_FACTOR = 1.3
IMPROVING_EFFORT = 0.03
#: The k-th pair that is not enough by itself is proved at the effort FIRST · GROWTH^k.
PARTIAL_FIRST = 0.7
PARTIAL_GROWTH = 1.5
#: Direct sums that are tried at once. Later ones wait their turn among those pairs, for rounding
#: them runs on one core.
PROMPT_SUMS = 3
#: After k fakes, an ansatz is heard again at its (k² times this)-th promising solution. Less wastes
#: time on fakes; more lets them hide a true pair.
DEAFNESS = 0.1
#: In mechanics a pair that is longer in print than this, for each variable, waits with them.
LONG_PAIR = 250
#: Partial pairs that are kept and shown.
MOST_PARTIAL = 3
#: Seconds past the time limit for proving what was put off.
LAST_SECONDS = 0.8
#: Factors on a pair's length in print, if it is hollow, or complex where it might be real.
HOLLOW_PENALTY = 100
COMPLEX_PENALTY = 3

# Solving

#: Steps of one start, in the rough solve and after it. More rescue slow starts, at the cost of
#: fresh ones.
ROUGH_STEPS, MOST_STEPS = 40, 60
#: Above this many unknowns, rough solves run in single precision.
SINGLE_PRECISION_UNKNOWNS = 40
#: The damping with which a rough solution is taken to full precision.
POLISH_DAMPING = 1e-5
#: The first step's damping. Less converges faster, and more often to a trivial pair.
START_DAMPING = 0.05
#: Effort between two looks at the clock: a prompt Ctrl-C against the cost of leaving the kernel.
PAUSE_EFFORT = 0.03
#: Numbers held at once by the dense solver: speed against memory.
MOST_DENSE_ENTRIES = 1 << 22
#: A start is looked at if its squared residual and its entries are below these.
NEAR_MISS_COST = 0.1
LARGEST_ENTRY = 1e3
#: A hollow solution is judged with this chance, or always if that takes less than this effort.
HOLLOW_CHANCE, CHEAP_MERIT = 0.15, 1.5e-3
#: Solutions of one batch that are kept, and judged. More miss less, and slow every batch.
KEPT_PER_BATCH = 24
JUDGED_PER_BATCH = 3

# Telling zero from small. A tighter bound sends noise to be rounded; a looser one loses pairs.

#: Singular values: of accurate rows, of a Jacobian, of merits that are added, and of the
#: dependence on the fields.
RANK_TOLERANCE = 1e-7
TANGENT_TOLERANCE = 1e-6
MERIT_TOLERANCE = 1e-4
FIELD_TOLERANCE = 3e-4
#: The least distance of irreducible matrices from reducible ones.
CLEAR = 2e-3
#: The share of a tangent that no gauge may account for, if it is to count as λ.
ESSENTIAL_SHARE = 2e-3
#: In mechanics, gradients count above this multiple of the spectrum's drift.
NOISE_FACTOR = 300
#: The least weight of a pair beyond the trivial, for a dip in a residual map.
LEAST_SUBSTANCE = 1e-3
#: Relative shakes that give the tangents of a family, and its other points. Larger ones see more
#: of it, and may jump to another.
NEAR_SHAKES = (0, 1e-4, 1e-4)
FAR_SHAKES = (0.15,) * 5

# Rounding. Each limit trades the time lost on a hopeless solution against a pair that is lost.

#: An entry counts as zero below this share of the largest; a sum, of its terms.
ZERO_ENTRY = 1e-6
ZERO_SUM = 1e-6
#: Shares of the largest unknown below which others are set to zero, in turn.
SNAP_SHARES = (3e-4, 3e-4, 1e-5)
#: Fixing an unknown may enlarge the others by this factor, before it counts as a pole.
MOST_GROWTH = 30
#: Trials in one call of the solver, which runs eight as fast as one.
TRIALS_AT_ONCE = 8
#: Candidates for basis vectors; gauges made exact; orders of zeroing in a stated ansatz.
MOST_VECTORS = 40
MOST_GAUGES = 4
MOST_ORDERS = 3
#: Once a gauge has given a pair, those with this many times its entries are not tried.
DENSER_GAUGE = 1.45
#: Parameters, terms of one formula, and terms in all, during an elimination.
MOST_PARAMETERS = 150
MOST_TERMS = 600
MOST_WORK = 150_000
#: Substitutions in search of a rational parameter.
MOST_MOVES = 40
#: Passes that shorten a pair, and the entries on which a change is tried first: looks against
#: time.
TIDY_ROUNDS = 6
TIDY_SAMPLE = 8
#: A field pair narrower than this stays multiplied out, and a wider one is grouped if that leaves
#: this share of it. Sums of monomials are easier to compare with a paper.
SHORT_PAIR = 150
GROUPING_GAIN = 0.8

# Changing variables. Wider limits delay the first start of every large system.

#: The largest system that is tried; bases that are tried; invariant subspaces that are combined.
UNMIX_VARIABLES = 12
UNMIX_TERMS = 3000
UNMIX_TRIES = 6
UNMIX_SPACES = 40
#: A change must leave at most this share of the terms, to be worth leaving the user's variables.
UNMIX_SHARE = 0.8

#: Flat coordinates: the most unknowns in one linear problem, and the highest degree of the new
#: equations' coefficients.
FLAT_UNKNOWNS = 400
FLAT_DEGREE = 8
#: A potential is introduced after the first effort has brought no pair, and gets the second.
POTENTIAL_EFFORTS = (0.7, 8.0)

# Scanning a family

#: Constants are pushed this far, and are isolated if they return to within this. A larger push
#: tells points from curves more surely, and more often loses the solution.
PUSH = 0.05
RETURNED = 1e-3
#: Points on a curve of constants. More allow relations of higher degree.
CURVE_SAMPLES = 24
#: The chance that a guessed number fits by accident. Each wrong guess costs a search.
GUESS_CHANCE = 3e-3
#: The constants are solved for in stretches of this effort, which grow as the root of the total.
FAMILY_EFFORT = 0.25
#: The first search at a guessed value.
GUESS_EFFORT = 0.5
#: A scan spends at least this, and this multiple of what its last case took: completeness against
#: time.
SCAN_EFFORT = 80.0
SCAN_PATIENCE = 3.0
#: The search on an open locus is resumed for this multiple of its effort so far. Less shares the
#: time more evenly, and pauses more often.
SCAN_GROWTH = 1.5
#: It is not resumed past this: a late pair against the time that a member without one takes.
LOCUS_EFFORT = 15.0
#: Past this effort it takes a hollow pair: a natural pair against time for the other loci.
SCAN_HOLLOW_EFFORT = 3.0
#: The less promising search on a locus gets 1 over this of the other's effort, and a locus whose
#: equations are triangular 1 over the second.
RELUCTANCE = 4.0
TRIANGULAR_RELUCTANCE = 12.0
#: Past the time limit the tests have this long to take a last case into account.
SIFTING_SECONDS = 0.5

#: An isomonodromic pair is tested against gauges with powers of λ up to this, and a direction of
#: the state counts if this share of it is left. Fewer powers let more fakes through to the proof.
GAUGE_POWERS = 3
DRIVEN_RANK = 1e-4

#: A pair that needed no search, but holds a power of λ above this, gets a price that any pair from
#: a short search beats. Lower gives such a search to more systems.
PLAIN_POWER = 2
HIGH_POWER_PRICE = 1e9

# Many bodies.

#: The terms of a ring up to which its transfer matrix is multiplied out. Its length is exponential.
MOST_RODS = 14

# `discover` searches with this effort before it tries to prove that there is no pair to find.
FIRST_LOOK_EFFORT = 0.3
