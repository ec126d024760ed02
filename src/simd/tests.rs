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

fn check_bytes<V: Vector>([a, b, c]: [V; 3], random: &mut Rng) {
    let [x, y, z]: [Vec<u8>; 3] = [a, b, c].map(lanes);
    let check = |vector: V, byte: &dyn Fn(usize) -> u8| {
        assert_eq!(lanes::<V, u8>(vector), Vec::from_iter((0..V::BYTES).map(byte)))
    };
    let bits = Bytes16([(); 16].map(|()| random.u8(..2)));
    let mask = V::repeat(&Bytes16(bits.0.map(u8::wrapping_neg)));
    check(a.add8(b), &|i| x[i].wrapping_add(y[i]));
    check(a.select8(b, mask), &|i| [y[i], x[i]][usize::from(bits.0[i % 16])]);
    check(a.lookup8(b & V::splat32(0x0F0F_0F0F)), &|i| x[i / 16 * 16 + usize::from(y[i] % 16)]);
    let ones = |i: usize| (x[i].count_ones() + y[i].count_ones() + z[i].count_ones()) as u8;
    check(V::count_ones8([a, b, c, a, b, c]), &|i| 2 * ones(i));
    check(V::count_ones8([V::splat64(!0); 15]), &|_| 120);

    let before = [(); 8].map(|()| u16::MAX - random.u16(..1000));
    let mut totals = before;
    (a & V::splat32(0x7F7F_7F7F)).add_pairs(&bits, &mut totals);
    for t in 0..8 {
        let own = (0..V::BYTES).filter(|i| i % 16 / 2 == t);
        let sum = own.map(|i| u16::from(x[i] % 128 * bits.0[i % 16])).sum();
        assert_eq!(totals[t], before[t].saturating_add(sum));
    }
}

fn check_operations<V: Vector>(_: Has<V>, random: &mut Rng) {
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

    assert_eq!(a.zero32(), !a.nonzero32() & ((1 << V::LANES32) - 1));
    check_bytes([a, b, c], random);
    check_exchange::<V, 1>(a, b);
    check_exchange::<V, 2>(a, b);
    check_exchange::<V, 4>(a, b);
    check_exchange::<V, 32>(a, b);
    check_exchange::<V, 64>(a, b);
}

#[test]
fn operations_match_their_definitions() {
    let random = &mut Rng::with_seed(1);
    for isa in kernels() {
        vectorised!(isa, |has| (0..500).for_each(|_| check_operations(has, random)));
    }
}

fn transposed<V: Vector>(_: Has<V>, tile: Tile) -> [Tile; 2] {
    let (mut bits, mut bytes) = (tile, [Bits512::ZERO; 64]);
    transpose_bits::<V>(&mut bits);
    transpose_bytes_into::<V>(tile, &mut bytes);
    [bits, bytes]
}

#[test]
fn transpositions_move_every_bit_and_byte() {
    let mut tile: Tile = [Bits512::ZERO; 64];
    Rng::with_seed(2).fill(bytes_of_mut(&mut tile));
    for isa in kernels() {
        let [bits, bytes] = vectorised!(isa, |has| transposed(has, tile));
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

#[cfg(target_arch = "x86_64")]
fn check_bytes64<L: Bytes64>(_: Has<L>, random: &mut Rng) {
    use bytemuck::cast;
    use std::array::from_fn;

    let [x, y, z] = [(); 3].map(|()| [(); 64].map(|()| random.u8(..)));
    let [a, b, c] = [x, y, z].map(|bytes| L::of(&Bits512(bytes)));
    let check = |line: L, byte: &dyn Fn(usize) -> u8| assert_eq!(line.bits().0, from_fn(byte));
    let both = |i: usize| [x, y][i / 64 % 2][i % 64];
    check(a.or(b), &|i| x[i] | y[i]);
    check(L::logic::<0x11>(c, a, b), &|i| !(x[i] | y[i]));
    check(a.swap32(), &|i| x[i ^ 4]);
    check(a.lookup8(c), &|i| x[usize::from(z[i]) % 64]);
    check(L::lookup8_in_two([a, b], c), &|i| both(z[i].into()));
    let (by, choice) = (random.usize(..64), random.u64(..));
    check(a.rotate8(by as u32), &|i| x[(i + 64 - by) % 64]);
    check(a.select8(b, choice), &|i| if choice >> i & 1 == 1 { x[i] } else { y[i] });
    check(L::lookup32_in_two([a, b], c), &|i| both(4 * usize::from(z[i / 4 * 4]) + i % 4));
    check(a.transpose8(), &|at| (0..8).map(|i| (x[at / 8 * 8 + 7 - i] >> (at % 8) & 1) << i).sum());
    let mask = a.disjoint8(b);
    assert!(ones(mask).eq((0..64).filter(|&i| x[i as usize] & y[i as usize] == 0)));
    assert!(
        ones(mask).zip(L::positions8(mask).bits().0).all(|(i, position)| i == u32::from(position))
    );

    let [short_a, short_b, sum]: [[u32; 16]; 3] = [a, b, a.add32(b)].map(cast);
    assert_eq!(sum, from_fn(|i| short_a[i].wrapping_add(short_b[i])));
    let [long_a, long_b, sum, counts]: [[u64; 8]; 4] = [a, b, a.add64(b), a.popcount64()].map(cast);
    assert_eq!(sum, from_fn(|i| long_a[i].wrapping_add(long_b[i])));
    assert_eq!(counts, long_a.map(|word| u64::from(word.count_ones())));
    let [before, mask, ..]: [[u16; 8]; 4] = cast(c);
    let mut totals = before;
    a.add_saturating(&mask, &mut totals);
    assert_eq!(totals, from_fn(|i| before[i].saturating_add(long_a[i] as u16 & mask[i])));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn operations_on_64_bytes_match_their_definitions() {
    if let Some(Isa::Avx512(_, Some(vbmi2))) = kernels().pop() {
        let random = &mut Rng::with_seed(3);
        (0..200).for_each(|_| check_bytes64(vbmi2, random));
    }
}
