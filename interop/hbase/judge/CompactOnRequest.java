import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.regionserver.HStore;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.regionserver.Store;
import org.apache.hadoop.hbase.regionserver.StoreFile;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.throttle.NoLimitThroughputController;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Runs in the server. A get with the attribute {@code MAJOR} compacts its region with HBase's own compactor, and
 * returns when that is done. {@code Admin} cannot do this: it only queues the work, and a table whose automatic
 * compaction is off ignores it.
 */
public final class CompactOnRequest implements RegionCoprocessor, RegionObserver {
  static final String MAJOR = "major";
  static final String FAMILY = "family";
  private static final int MIN_FILES = 3;

  private record Only(List<HStoreFile> files) implements CompactionLifeCycleTracker {}

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return Optional.of(this);
  }

  @Override
  public void preGetOp(ObserverContext<RegionCoprocessorEnvironment> context, Get get, List<Cell> result)
      throws IOException {
    if (get.getAttribute(MAJOR) == null) {
      return;
    }
    HRegion region = (HRegion) context.getEnvironment().getRegion();
    byte[] family = get.getAttribute(FAMILY);
    for (HStore store : family.length == 0 ? region.getStores() : List.of(region.getStore(family))) {
      boolean isDue;
      if (Bytes.toBoolean(get.getAttribute(MAJOR))) {
        store.triggerMajorCompaction();
        isDue = store.getStorefilesCount() > 0;
      } else {
        // Which files to take is a matter of policy. Like hbulk, drop the expired ones and do not count empty ones.
        compact(region, store, new Only(expiredFiles(store)));
        isDue = store.getStorefiles().stream().filter(file -> file.getReader().getEntries() > 0).count() >= MIN_FILES;
      }
      if (isDue && !compact(region, store, CompactionLifeCycleTracker.DUMMY)) {
        throw new IllegalStateException(store + " was not compacted");
      }
      // A region cannot split again until its parent's files are let go.
      store.closeAndArchiveCompactedFiles();
    }
    context.bypass();
  }

  @Override
  public void preCompactSelection(ObserverContext<RegionCoprocessorEnvironment> context, Store store,
      List<? extends StoreFile> candidates, CompactionLifeCycleTracker tracker) {
    if (tracker instanceof Only only) {
      candidates.retainAll(only.files());
      context.bypass();
    }
  }

  private static List<HStoreFile> expiredFiles(HStore store) {
    long oldest = System.currentTimeMillis() - store.getStoreFileTtl();
    return store.getStorefiles().stream()
        .filter(file -> store.getScanInfo().getMinVersions() == 0 && file.getReader().getMaxTimestamp() < oldest)
        .toList();
  }

  private static boolean compact(HRegion region, HStore store, CompactionLifeCycleTracker tracker) throws IOException {
    var chosen = store.requestCompaction(Store.PRIORITY_USER, tracker, null);
    return chosen.isPresent() && region.compact(chosen.get(), store, NoLimitThroughputController.INSTANCE);
  }
}
