//! Every operation of every kernel, against its definition.

use bytemuck::{bytes_of, bytes_of_mut};
use fastrand::Rng;

use super::*;
use crate::bits::ones;
use crate::testing::kernels;

fn lanes<V: Vector, T: bytemuck::Pod>(vector: V) -> Vec<T> {
    bytemuck::pod_collect_to_vec(bytes_of(&vector))
}

fn bit(bytes: &[u8], i: usize) -> u8 {
    bytes[i / 8] >> (i % 8) & 1
}

fn check_exchange<V: Vector, const BITS: u32>(a: V, b: V) {
    let (width, (first, second)) = (BITS as usize, a.exchange::<BITS>(b));
    for i in (0..8 * V::BYTES).filter(|i| i / width % 2 == 0) {
        let got = [(first, i), (first, i + width), (second, i), (second, i + width)];
        let wanted = [(a, i), (b, i), (a, i + width), (b, i + width)];
        let read = |(vector, i): (V, usize)| bit(bytes_of(&vector), i);
        assert_eq!(got.map(read), wanted.map(read), "exchange of {BITS} bits");
    }
}

fn check_operations<V: Vector>(random: &mut Rng) {
    // Zero lanes are common, so that masks are mixed.
    let mut vector = || V::load(&[(); 16].map(|()| if random.bool() { random.u32(..) } else { 0 }));
    let (a, b, c, by) = (vector(), vector(), vector(), random.u32(..32));
    let (x, y, z): (Vec<u32>, Vec<u32>, Vec<u32>) = (lanes(a), lanes(b), lanes(c));
    let check = |vector: V, lane: &dyn Fn(usize) -> u32| {
        assert_eq!(lanes::<V, u32>(vector), (0..V::LANES32).map(lane).collect::<Vec<_>>())
    };
    check(a & b | c, &|i| x[i] & y[i] | z[i]);
    check(a.and_not(b) ^ c, &|i| x[i] & !y[i] ^ z[i]);
    check(a.select(b, c), &|i| x[i] & z[i] | y[i] & !z[i]);
    check(a.full_add(b, c).0, &|i| x[i] ^ y[i] ^ z[i]);
    check(a.full_add(b, c).1, &|i| x[i] & y[i] | y[i] & z[i] | x[i] & z[i]);
    check(a.sub32(b), &|i| x[i].wrapping_sub(y[i]));
    check(a.shl32(by), &|i| x[i] << by);
    check(a.shr32(by), &|i| x[i] >> by);
    check(V::splat32(1 << by).position32(), &|_| by);
    assert!(
        !V::zero().any() && V::splat64(1 << 63).any() && a.any() == x.iter().any(|&lane| lane != 0)
    );

    let halves = a & V::splat64(0xFFFF_0000_FFFF_FFFF);
    let (short_a, short_b): (Vec<u16>, Vec<u16>) = (lanes(halves), lanes(b));
    assert!(
        lanes::<V, u16>(halves.sub16(b))
            .into_iter()
            .eq((0..V::LANES16).map(|i| short_a[i].wrapping_sub(short_b[i])))
    );
    assert!(ones(halves.zero16()).eq((0..V::LANES16 as u32).filter(|&i| short_a[i as usize] == 0)));
    let (long_a, long_b): (Vec<u64>, Vec<u64>) = (lanes(a), lanes(b));
    assert!(
        lanes::<V, u64>(a.add64(b))
            .into_iter()
            .eq((0..V::LANES64).map(|i| long_a[i].wrapping_add(long_b[i])))
    );
    assert!(ones(a.nonzero32()).eq((0..V::LANES32 as u32).filter(|&i| x[i as usize] != 0)));
    check(a.min32(b), &|i| x[i].min(y[i]));
    assert!(ones(a.zero64()).eq((0..V::LANES64 as u32).filter(|&i| long_a[i as usize] == 0)));
    let (mut short, mut long) = ([0; 16], [0; 8]);
    b.pack32(a.nonzero32(), &mut short);
    b.pack64(a.zero64(), &mut long);
    assert!(ones(a.nonzero32()).zip(short).all(|(i, lane)| lane == y[i as usize]));
    assert!(ones(a.zero64()).zip(long).all(|(i, lane)| lane == long_b[i as usize]));

    check_exchange::<V, 1>(a, b);
    check_exchange::<V, 2>(a, b);
    check_exchange::<V, 64>(a, b);
}

#[test]
fn operations_match_their_definitions() {
    let random = &mut Rng::with_seed(1);
    for isa in kernels() {
        vectorised!(isa, |V, random: &mut Rng| -> () {
            (0..500).for_each(|_| check_operations::<V>(random));
        });
    }
}

#[test]
fn transpositions_move_every_bit_and_byte() {
    let mut tile: Tile = [Bits512::ZERO; 64];
    Rng::with_seed(2).fill(bytes_of_mut(&mut tile));
    for isa in kernels() {
        let [bits, bytes] = vectorised!(isa, |V, tile: Tile| -> [Tile; 2] {
            let (mut bits, mut bytes) = (tile, [Bits512::ZERO; 64]);
            transpose_bits::<V>(&mut bits);
            transpose_bytes_into::<V>(tile, &mut bytes);
            [bits, bytes]
        });
        for (i, j) in (0..64).flat_map(|i| (0..64).map(move |j| (i, j))) {
            assert_eq!(bytes[i].0[j], tile[j].0[i], "{isa:?}");
            assert!(
                (0..8).all(|word| bit(&bits[i].0, 64 * word + j) == bit(&tile[j].0, 64 * word + i)),
                "{isa:?}"
            );
        }
    }
}

#[test]
fn a_kernel_that_the_cpu_lacks_is_refused() {
    let missing =
        Kernel::ALL.iter().find(|kernel| !kernel.is_supported()).expect("no CPU has them all");
    assert!(Isa::new(*missing).unwrap_err().to_string().contains(missing.name()));
}

#[test]
fn line_operations_match_their_plain_form() {
    use super::{Line, LineRoutine};
    struct All;
    impl LineRoutine for All {
        type Function = fn([Bits512; 3]) -> (Vec<Bits512>, u64, [u16; 8]);

        fn with<L: Line>() -> Self::Function {
            |lines| {
                outline!(L, {
                    let [a, b, c] = [L::of(&lines[0]), L::of(&lines[1]), L::of(&lines[2])];
                    let (mask, halves) =
                        (a.disjoint8(b), bytemuck::cast::<_, [[u16; 8]; 4]>(lines[2]));
                    let mut totals = halves[0];
                    a.add_saturating(&halves[1], &mut totals);
                    let results = [
                        a.or(b),
                        L::logic::<0x1B>(a, b, c),
                        a.add32(b),
                        a.add64(b),
                        a.popcount64(),
                        a.swap32(),
                        L::positions8(mask),
                        a.lookup8(b),
                        L::lookup8_in_two([a, b], c),
                        L::lookup32_in_two([a, b], c),
                        a.transpose8(),
                    ];
                    (results.map(L::bits).to_vec(), mask, totals)
                })
            }
        }
    }
    let (random, mut saturated) = (&mut fastrand::Rng::with_seed(3), 0);
    for _ in 0..200 {
        let lines = [(); 3].map(|()| Bits512(std::array::from_fn(|_| random.u8(..))));
        let expected = All::with::<Bits512>()(lines);
        saturated += expected.2.iter().filter(|&&total| total == u16::MAX).count();
        for isa in crate::testing::kernels() {
            assert_eq!(isa.compile_lines::<All>()(lines), expected, "{isa:?}");
        }
    }
    assert!(saturated > 0);
}
